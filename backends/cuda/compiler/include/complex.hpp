//// complex
// Only the functions of complex numbers come from libcu++. Those of real numbers would clash with NVRTC's.
#pragma once
#include <cuda/std/complex>
// After libcu++, which declares some of the same names.
#include <math.h>

// It is the less special template, so a call that also finds libcu++'s takes that one.
#define GPUSHIM_COMPLEX(name)                                                                               \
  template <class T, class... Rest>                                                                         \
  __device__ auto name(const complex<T>& z, const Rest&... rest)->decltype(::cuda::std::name(z, rest...)) { \
    return ::cuda::std::name(z, rest...);                                                                   \
  }

namespace std {
using ::cuda::std::complex;
using ::cuda::std::polar;
// clang-format off
GPUSHIM_COMPLEX(abs) GPUSHIM_COMPLEX(acos) GPUSHIM_COMPLEX(acosh) GPUSHIM_COMPLEX(arg) GPUSHIM_COMPLEX(asin)
GPUSHIM_COMPLEX(asinh) GPUSHIM_COMPLEX(atan) GPUSHIM_COMPLEX(atanh) GPUSHIM_COMPLEX(conj) GPUSHIM_COMPLEX(cos)
GPUSHIM_COMPLEX(cosh) GPUSHIM_COMPLEX(exp) GPUSHIM_COMPLEX(imag) GPUSHIM_COMPLEX(log) GPUSHIM_COMPLEX(log10)
GPUSHIM_COMPLEX(norm) GPUSHIM_COMPLEX(pow) GPUSHIM_COMPLEX(real) GPUSHIM_COMPLEX(sin) GPUSHIM_COMPLEX(sinh)
GPUSHIM_COMPLEX(sqrt) GPUSHIM_COMPLEX(tan) GPUSHIM_COMPLEX(tanh)
// clang-format on
}  // namespace std
#undef GPUSHIM_COMPLEX
