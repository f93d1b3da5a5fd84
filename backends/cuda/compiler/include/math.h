//// math.h cmath
// NVRTC has the functions built in, for float and for double. This adds the constants, the names in std, and the
// overloads that convert other arguments to double, as in sqrt(2) or pow(1.5f, 2.0).
#pragma once
#include <stdlib.h>

// A file's own definition of a constant stays, as under nvcc, which includes <math.h> before it.
// An older NVRTC cannot make these constant expressions.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
#ifndef INFINITY
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#endif
#ifndef NAN
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#endif
#else
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#endif
#ifndef HUGE_VAL
#define HUGE_VAL ((double)INFINITY)
#endif

#ifndef M_E
#define M_E 2.7182818284590452354
#endif
#ifndef M_LOG2E
#define M_LOG2E 1.4426950408889634074
#endif
#ifndef M_LOG10E
#define M_LOG10E 0.43429448190325182765
#endif
#ifndef M_LN2
#define M_LN2 0.69314718055994530942
#endif
#ifndef M_LN10
#define M_LN10 2.30258509299404568402
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef M_PI_2
#define M_PI_2 1.57079632679489661923
#endif
#ifndef M_PI_4
#define M_PI_4 0.78539816339744830962
#endif
#ifndef M_1_PI
#define M_1_PI 0.31830988618379067154
#endif
#ifndef M_2_PI
#define M_2_PI 0.63661977236758134308
#endif
#ifndef M_2_SQRTPI
#define M_2_SQRTPI 1.12837916709551257390
#endif
#ifndef M_SQRT2
#define M_SQRT2 1.41421356237309504880
#endif
#ifndef M_SQRT1_2
#define M_SQRT1_2 0.70710678118654752440
#endif

namespace gpushim_math {
// `type` is double if T is an integer or a floating-point type, and is missing otherwise.
template <class T>
struct as_double {};
#define GPUSHIM_NUMBER(number) \
  template <>                  \
  struct as_double<number> {   \
    typedef double type;       \
  };
#define GPUSHIM_INTEGER(integer) GPUSHIM_NUMBER(signed integer) GPUSHIM_NUMBER(unsigned integer)
GPUSHIM_INTEGER(char)
GPUSHIM_INTEGER(short)
GPUSHIM_INTEGER(int)
GPUSHIM_INTEGER(long)
GPUSHIM_INTEGER(long long)
GPUSHIM_NUMBER(bool)
GPUSHIM_NUMBER(char)
GPUSHIM_NUMBER(float)
GPUSHIM_NUMBER(double)
#undef GPUSHIM_INTEGER
#undef GPUSHIM_NUMBER
}  // namespace gpushim_math

#define GPUSHIM_IN_STD(name) \
  namespace std {            \
  using ::name;              \
  }
#define GPUSHIM_PLAIN(name) GPUSHIM_IN_STD(name) GPUSHIM_IN_STD(name##f)
// A call on float or double alone takes the built-in function, since that is not a template.
#define GPUSHIM_UNARY(name)                                                  \
  template <class T, class Real = typename gpushim_math::as_double<T>::type> \
  __device__ auto name(T x)->decltype(::name(Real())) {                      \
    return ::name(Real(x));                                                  \
  }                                                                          \
  GPUSHIM_PLAIN(name)
#define GPUSHIM_BINARY(name)                                                          \
  template <class T, class U, class Real = typename gpushim_math::as_double<T>::type, \
            class = typename gpushim_math::as_double<U>::type>                        \
  __device__ Real name(T x, U y) {                                                    \
    return ::name(Real(x), Real(y));                                                  \
  }                                                                                   \
  GPUSHIM_PLAIN(name)

// clang-format off
GPUSHIM_UNARY(acos) GPUSHIM_UNARY(acosh) GPUSHIM_UNARY(asin) GPUSHIM_UNARY(asinh) GPUSHIM_UNARY(atan)
GPUSHIM_UNARY(atanh) GPUSHIM_UNARY(cbrt) GPUSHIM_UNARY(ceil) GPUSHIM_UNARY(cos) GPUSHIM_UNARY(cosh) GPUSHIM_UNARY(erf)
GPUSHIM_UNARY(erfc) GPUSHIM_UNARY(exp) GPUSHIM_UNARY(exp2) GPUSHIM_UNARY(expm1) GPUSHIM_UNARY(fabs) GPUSHIM_UNARY(floor)
GPUSHIM_UNARY(ilogb) GPUSHIM_UNARY(lgamma) GPUSHIM_UNARY(llrint) GPUSHIM_UNARY(llround) GPUSHIM_UNARY(log)
GPUSHIM_UNARY(log10) GPUSHIM_UNARY(log1p) GPUSHIM_UNARY(log2) GPUSHIM_UNARY(logb) GPUSHIM_UNARY(lrint)
GPUSHIM_UNARY(lround) GPUSHIM_UNARY(nearbyint) GPUSHIM_UNARY(rint) GPUSHIM_UNARY(round) GPUSHIM_UNARY(sin)
GPUSHIM_UNARY(sinh) GPUSHIM_UNARY(sqrt) GPUSHIM_UNARY(tan) GPUSHIM_UNARY(tanh) GPUSHIM_UNARY(tgamma)
GPUSHIM_UNARY(trunc)
GPUSHIM_BINARY(atan2) GPUSHIM_BINARY(copysign) GPUSHIM_BINARY(fdim) GPUSHIM_BINARY(fmax) GPUSHIM_BINARY(fmin)
GPUSHIM_BINARY(fmod) GPUSHIM_BINARY(hypot) GPUSHIM_BINARY(nextafter) GPUSHIM_BINARY(pow) GPUSHIM_BINARY(remainder)
GPUSHIM_PLAIN(fma) GPUSHIM_PLAIN(frexp) GPUSHIM_PLAIN(ldexp) GPUSHIM_PLAIN(modf) GPUSHIM_PLAIN(nan)
GPUSHIM_PLAIN(remquo) GPUSHIM_PLAIN(scalbln) GPUSHIM_PLAIN(scalbn)
GPUSHIM_IN_STD(isfinite) GPUSHIM_IN_STD(isinf) GPUSHIM_IN_STD(isnan) GPUSHIM_IN_STD(signbit)
// clang-format on
#undef GPUSHIM_BINARY
#undef GPUSHIM_UNARY
#undef GPUSHIM_PLAIN
#undef GPUSHIM_IN_STD
