// How many steps each point takes to escape.
kernel void mandelbrot(global int* steps, int width, int height, int limit) {
  int column = get_global_id(0), row = get_global_id(1);
  float2 c = (float2)(-2 + 3.0f * column / width, -1.5f + 3.0f * row / height), z = 0;
  int step = 0;
  while (step < limit && dot(z, z) <= 4) {
    z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    ++step;
  }
  steps[row * width + column] = step;
}
