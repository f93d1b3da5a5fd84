template <class T>
__global__ void scale(T factor, T* values) {
  values[threadIdx.x] *= factor;
}

namespace blas {
template <class T, int kAmount>
__global__ void shift(T* values) {
  values[threadIdx.x] += kAmount;
}
}  // namespace blas

#ifdef WITH_GLOBAL
__device__ int launches;
extern "C" __global__ void count_launch() { ++launches; }
#endif
