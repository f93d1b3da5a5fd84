//// float.h cfloat
#pragma once
#include <stddef.h>

#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX_10_EXP 38
#ifndef FLT_EPSILON
#define FLT_EPSILON 1.1920928955078125e-7F
#endif
#ifndef FLT_MIN
#define FLT_MIN 1.17549435082228751e-38F
#endif
#define FLT_TRUE_MIN 1.40129846432481707e-45F
#ifndef FLT_MAX
#define FLT_MAX 3.40282346638528860e+38F
#endif

#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MAX_10_EXP 308
#ifndef DBL_EPSILON
#define DBL_EPSILON 2.2204460492503131e-16
#endif
#ifndef DBL_MIN
#define DBL_MIN 2.2250738585072014e-308
#endif
#define DBL_TRUE_MIN 4.9406564584124654e-324
#ifndef DBL_MAX
#define DBL_MAX 1.7976931348623157e+308
#endif
