template <class T>
__global__ void scale(T factor, T* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

// Needs one int of dynamic shared memory a thread.
extern "C" __global__ void reverse(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] + OFFSET;
}
