//// stdint.h cstdint
// The types are those that libcu++ declares under NVRTC, so that both can be included.
#pragma once
#include <limits.h>

#define GPUSHIM_TYPE(name, type) \
  typedef type name;             \
  namespace std {                \
  using ::name;                  \
  }
#define GPUSHIM_WIDTH(bits, type)                  \
  GPUSHIM_TYPE(int##bits##_t, signed type)         \
  GPUSHIM_TYPE(uint##bits##_t, unsigned type)      \
  GPUSHIM_TYPE(int_fast##bits##_t, signed type)    \
  GPUSHIM_TYPE(uint_fast##bits##_t, unsigned type) \
  GPUSHIM_TYPE(int_least##bits##_t, signed type)   \
  GPUSHIM_TYPE(uint_least##bits##_t, unsigned type)
GPUSHIM_WIDTH(8, char)
GPUSHIM_WIDTH(16, short)
GPUSHIM_WIDTH(32, int)
GPUSHIM_WIDTH(64, long long)
GPUSHIM_TYPE(intptr_t, int64_t)
GPUSHIM_TYPE(uintptr_t, uint64_t)
GPUSHIM_TYPE(intmax_t, int64_t)
GPUSHIM_TYPE(uintmax_t, uint64_t)
#undef GPUSHIM_WIDTH
#undef GPUSHIM_TYPE

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX

#define INT8_C(value) value
#define UINT8_C(value) value
#define INT16_C(value) value
#define UINT16_C(value) value
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
