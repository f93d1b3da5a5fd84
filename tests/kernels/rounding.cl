// Replaces each three numbers with results that show how they were rounded. rounding.cu does the same.
kernel void rounding(global float* numbers) {
  global float* mine = numbers + 3 * get_global_id(0);
  float a = mine[0], b = mine[1], c = mine[2];
  mine[0] = a * b + c;
  mine[1] = a / c;
  mine[2] = sqrt(b);
}
