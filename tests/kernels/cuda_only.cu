// What OpenCL C has no counterpart of.

__device__ int tallies[4] = {10, 20, 30, 40};
__constant__ int weights[4];

struct Slice {
  int count;
  int* values;
};

namespace shapes {
__global__ void square(int* values) { values[threadIdx.x] *= values[threadIdx.x]; }
}  // namespace shapes

extern "C" {

__global__ void add_weights() { tallies[threadIdx.x] += weights[threadIdx.x]; }

// For one block, with an int of dynamic shared memory for each value.
__global__ void reverse_through_shared(int* values, unsigned count) {
  extern __shared__ int staged[];
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) staged[i] = values[i];
  __syncthreads();
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) values[i] = staged[count - 1 - i];
}

__global__ void __launch_bounds__(96) bounded(unsigned* visits) {
  atomicAdd(&visits[blockIdx.x * blockDim.x + threadIdx.x], 1);
}

__global__ void negate_slice(Slice slice) {
  if (threadIdx.x < slice.count) slice.values[threadIdx.x] *= -1;
}

// Returns the address of an element of the first array, or of the second, or with any other choice null.
__global__ void address_of(const int* first, const int* second, int choice, int index, const int** result) {
  *result = choice == 0 ? first + index : choice == 1 ? second + index : nullptr;
}
}
