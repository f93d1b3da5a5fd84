// Parameters of every kind, behind typedefs, macros and templates.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef float real;
using input = const real*;
struct Pair {
  double first;
  int second;
};
enum Mode { plain, scaled };

extern "C" __global__ void numbers(real x, short y, unsigned long long z, bool flag, __half h, Mode mode, int) {}

extern "C" __global__ void pointers(input a, real* const b, const void* c, Pair* d, float rows[][4], int** table,
                                    __half* halves, const __nv_bfloat16* brains) {}

extern "C" __global__ void vectors(float4 a, float3 b, Pair c, const int2* d, float3* e, half2* f) {}

#define DEFINE_FILL(name, type) \
  __global__ void name(type* __restrict__ target, type value) { *target = value; }
DEFINE_FILL(fill, double)

namespace blas {
template <class T>
struct Traits {
  typedef const T* Source;
};
template <class T>
__global__ void copy(typename Traits<T>::Source from, T* to) {
  *to = *from;
}
}  // namespace blas

namespace {
__global__ void hidden(unsigned char* bytes) {}
}  // namespace
