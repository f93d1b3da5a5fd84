// Uses each standard header that needs no CCCL. The expected values are those of the C standard and IEEE 754.
#include <assert.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

using namespace std;

#if CUDA_VERSION < 11000 || CUDART_VERSION < 11000 || BYTE_ORDER == BIG_ENDIAN || __WORDSIZE != 64
#error "a macro is missing"
#endif

struct Padded {
  char first;
  double second;
};
static_assert(offsetof(Padded, second) == 8, "");
static_assert(sizeof(std::int8_t) == 1 && sizeof(uint16_t) == 2 && sizeof(int32_t) == 4 && sizeof(uintptr_t) == 8, "");
static_assert(int8_t(-1) < 0 && uint64_t(-1) == UINT64_MAX && uint32_t(-1) == UINT_MAX && size_t(-1) == SIZE_MAX, "");
static_assert(INT_MIN == -2147483648LL && INT16_MAX == 0x7FFF && INT64_MIN + INT64_MAX == -1, "");
static_assert((unsigned long)(-1) == ULONG_MAX && (char(-1) < 0) == (CHAR_MIN < 0), "");
static_assert(FLT_MAX == 0x1.fffffep127f && FLT_MIN == 0x1p-126f && FLT_EPSILON == 0x1p-23f, "");
static_assert(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_MIN == 0x1p-1022 && DBL_EPSILON == 0x1p-52, "");
static_assert(M_PI == 0x1.921fb54442d18p1 && M_E == 0x1.5bf0a8b145769p1 && M_SQRT2 == 0x1.6a09e667f3bcdp0, "");
static_assert(sizeof(std::sqrt(2.0f)) == 4 && sizeof(sqrt(2)) == 8 && sizeof(std::pow(2.0f, 2.0)) == 8, "");
static_assert(std::clamp(5, 1, 3) == 3 && std::min(1, 2) == 1 && std::max(1, 2) == 2, "");

extern "C" __global__ void standard(double* results) {
  const double values[] = {sqrt(16), pow(1.5f, 2.0), fmax(1.0f, 2.0), std::abs(-2.5f), INFINITY, -HUGE_VAL,
                           double(std::isnan(NAN)), floor(3), M_LN2, M_1_PI};
  std::memcpy(results, values, sizeof values);
}
