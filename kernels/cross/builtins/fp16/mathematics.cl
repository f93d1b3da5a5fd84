// The maths, common and geometric functions that compute in float, and round the result to half. A float has 13 more
// bits, so its errors hardly show, and its range is so wide that nothing overflows on the way.

#define WIDE(n, x) convert_float##n(x)

#define UNARY(n, name) \
  BUILTIN half##n name(half##n x) { return convert_half##n(name(WIDE(n, x))); }
#define BINARY(n, name) \
  BUILTIN half##n name(half##n x, half##n y) { return convert_half##n(name(WIDE(n, x), WIDE(n, y))); }
#define WITH_INT(n, name) \
  BUILTIN half##n name(half##n x, int##n y) { return convert_half##n(name(WIDE(n, x), y)); }

// clang-format off
#define THROUGH_FLOAT(T, n)                                                                                        \
  UNARY(n, acos) UNARY(n, acosh) UNARY(n, acospi) UNARY(n, asin) UNARY(n, asinh) UNARY(n, asinpi) UNARY(n, atan)   \
  UNARY(n, atanh) UNARY(n, atanpi) UNARY(n, cbrt) UNARY(n, ceil) UNARY(n, cos) UNARY(n, cosh) UNARY(n, cospi)      \
  UNARY(n, degrees) UNARY(n, erf) UNARY(n, erfc) UNARY(n, exp) UNARY(n, exp10) UNARY(n, exp2) UNARY(n, expm1)      \
  UNARY(n, floor) UNARY(n, lgamma) UNARY(n, log) UNARY(n, log10) UNARY(n, log1p) UNARY(n, log2) UNARY(n, logb)     \
  UNARY(n, radians) UNARY(n, rint) UNARY(n, round) UNARY(n, rsqrt) UNARY(n, sign) UNARY(n, sin) UNARY(n, sinh)     \
  UNARY(n, sinpi) UNARY(n, sqrt) UNARY(n, tan) UNARY(n, tanh) UNARY(n, tanpi) UNARY(n, tgamma) UNARY(n, trunc)     \
  BINARY(n, atan2) BINARY(n, atan2pi) BINARY(n, fdim) BINARY(n, fmod) BINARY(n, hypot) BINARY(n, maxmag)           \
  BINARY(n, minmag) BINARY(n, pow) BINARY(n, powr) BINARY(n, remainder)                                            \
  WITH_INT(n, ldexp) WITH_INT(n, pown) WITH_INT(n, rootn)                                                          \
  BUILTIN int##n ilogb(T##n x) { return ilogb(WIDE(n, x)); }                                                       \
  BUILTIN T##n smoothstep(T##n low, T##n high, T##n x) {                                                           \
    return convert_half##n(smoothstep(WIDE(n, low), WIDE(n, high), WIDE(n, x)));                                   \
  }
// clang-format on
EACH_WIDTH(THROUGH_FLOAT, half)

// The functions that give a second result through a pointer.
#define WITH_HALF_OUTPUT(name, space, n, result)        \
  BUILTIN half##n name(half##n x, space half##n* out) { \
    float##n second;                                    \
    x = convert_half##n(name(WIDE(n, x), &second));     \
    *out = convert_half##n(second);                     \
    return result;                                      \
  }
#define WITH_INT_OUTPUT(name, space, n) \
  BUILTIN half##n name(half##n x, space int##n* out) { return convert_half##n(name(WIDE(n, x), out)); }
// The result of fract must stay below 1, even where that is the nearest half.
#define WITH_OUTPUTS(space, n)                                           \
  WITH_HALF_OUTPUT(fract, space, n, min((half##n)0x1.ffcp-1h, x))        \
  WITH_HALF_OUTPUT(modf, space, n, x)                                    \
  WITH_HALF_OUTPUT(sincos, space, n, x)                                  \
  WITH_INT_OUTPUT(frexp, space, n)                                       \
  WITH_INT_OUTPUT(lgamma_r, space, n)                                    \
  BUILTIN half##n remquo(half##n x, half##n y, space int##n* quotient) { \
    return convert_half##n(remquo(WIDE(n, x), WIDE(n, y), quotient));    \
  }
EACH_WIDTH(WITH_OUTPUTS, private)
EACH_WIDTH(WITH_OUTPUTS, global)
EACH_WIDTH(WITH_OUTPUTS, local)

// The fast_ forms are not in the extension, but clang 14 declares them.
#define GEOMETRY(n)                                                                        \
  BUILTIN half dot(half##n x, half##n y) { return dot(WIDE(n, x), WIDE(n, y)); }           \
  BUILTIN half length(half##n x) { return length(WIDE(n, x)); }                            \
  BUILTIN half distance(half##n x, half##n y) { return distance(WIDE(n, x), WIDE(n, y)); } \
  UNARY(n, normalize)                                                                      \
  BUILTIN half fast_length(half##n x) { return length(x); }                                \
  BUILTIN half fast_distance(half##n x, half##n y) { return distance(x, y); }              \
  BUILTIN half##n fast_normalize(half##n x) { return normalize(x); }
GEOMETRY()
GEOMETRY(2)
GEOMETRY(3)
GEOMETRY(4)
BINARY(3, cross)
BINARY(4, cross)
