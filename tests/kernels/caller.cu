// Needs callee.cu to be linked with it.
extern "C" __device__ int tripled(int value);

extern "C" __global__ void triple_all(int* values) { values[threadIdx.x] = tripled(values[threadIdx.x]); }
