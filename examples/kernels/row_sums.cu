// The twin of row_sums.cl, which adds within each warp by shuffles. It gets that kernel's work-group size, and its
// `local` parameter as dynamic shared memory.
#include <stdint.h>

__device__ int warp_sum(int value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(0xFFFFFFFF, value, offset);
  return value;
}

__global__ void row_sums(const int* matrix, uint32_t columns, int* sums) {
  extern __shared__ int partial[];
  const size_t row = blockIdx.x;
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int sum = 0;
  for (size_t column = threadIdx.x; column < columns; column += blockDim.x) sum += matrix[row * columns + column];
  sum = warp_sum(sum);
  if (lane == 0) partial[warp] = sum;
  __syncthreads();
  if (warp != 0) return;
  sum = warp_sum(lane < blockDim.x / 32 ? partial[lane] : 0);
  if (lane == 0) sums[row] = sum;
}
