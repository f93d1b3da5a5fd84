// The kernel of rounding.cl.
extern "C" __global__ void rounding(float* numbers) {
  float* mine = numbers + 3 * (blockIdx.x * blockDim.x + threadIdx.x);
  const float a = mine[0], b = mine[1], c = mine[2];
  mine[0] = a * b + c;
  mine[1] = a / c;
  mine[2] = sqrtf(b);
}
