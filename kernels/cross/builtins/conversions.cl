// The conversions that libclc gets wrong in edge cases: from floating point with saturation, and to floating point
// with directed rounding. In the macros, T is a floating-point type and I an integer type.

#define IS_SIGNED(I) ((I)-1 < 0)
#define MAX_OF(I) ((I)(~0UL >> (64 - 8 * sizeof(I) + IS_SIGNED(I))))
#define MIN_OF(I) ((I)~MAX_OF(I))

// The largest T that is not above the maximum of I.
#define MAX_AS(T, I) ((T)(MAX_OF(I) - (I)((ulong)MAX_OF(I) >> (FRACTION_BITS(T) + 1))))

// A cast is only given values that fit. Narrow integers are converted through int, as the hardware does.
#define SATURATE(I, Through, T, n)                                                             \
  BUILTIN I##n convert_##I##n##_sat(T##n x) {                                                  \
    if (IS_SIGNED(I)) x = x == x ? x : (T##n)0;                                                \
    I##n result = CAST(I, n, CAST(Through, n, clamp(x, (T##n)MIN_OF(I), (T##n)MAX_AS(T, I)))); \
    if ((ulong)MAX_OF(I) >> (FRACTION_BITS(T) + 1) == 0) return result;                        \
    return CAST(I, n, x > MAX_AS(T, I)) ? (I##n)MAX_OF(I) : result;                            \
  }                                                                                            \
  BUILTIN I##n convert_##I##n##_sat_rtz(T##n x) { return convert_##I##n##_sat(x); }            \
  BUILTIN I##n convert_##I##n##_sat_rte(T##n x) { return convert_##I##n##_sat(rint(x)); }      \
  BUILTIN I##n convert_##I##n##_sat_rtp(T##n x) { return convert_##I##n##_sat(ceil(x)); }      \
  BUILTIN I##n convert_##I##n##_sat_rtn(T##n x) { return convert_##I##n##_sat(floor(x)); }
EACH_REAL(EACH_WIDTH, SATURATE, char, int)
EACH_REAL(EACH_WIDTH, SATURATE, uchar, int)
EACH_REAL(EACH_WIDTH, SATURATE, short, int)
EACH_REAL(EACH_WIDTH, SATURATE, ushort, int)
EACH_REAL(EACH_WIDTH, SATURATE, int, int)
EACH_REAL(EACH_WIDTH, SATURATE, uint, uint)
EACH_REAL(EACH_WIDTH, SATURATE, long, long)
EACH_REAL(EACH_WIDTH, SATURATE, ulong, ulong)

// This rounds to the nearest T, and moves to its neighbour if that is on the wrong side of x. The bits of neighbours
// differ by one.
#define DIRECTED(T, Bits, From, is_above, is_below, n)                                     \
  BUILTIN T##n convert_##T##n##_rtp(From##n x) {                                           \
    T##n near = CAST(T, n, x);                                                             \
    Bits##n bits = as_##Bits##n(near);                                                     \
    T##n next_up = as_##T##n(bits < 0 ? bits - 1 : bits + 1);                              \
    return CAST(Bits, n, is_below(T, From, n)) ? next_up : near;                           \
  }                                                                                        \
  BUILTIN T##n convert_##T##n##_rtn(From##n x) {                                           \
    T##n near = CAST(T, n, x);                                                             \
    Bits##n bits = as_##Bits##n(near);                                                     \
    T##n next_down = as_##T##n(bits < 0 ? bits + 1 : bits - 1);                            \
    return CAST(Bits, n, is_above(T, From, n)) ? next_down : near;                         \
  }                                                                                        \
  BUILTIN T##n convert_##T##n##_rtz(From##n x) {                                           \
    return CAST(Bits, n, x < (From)0) ? convert_##T##n##_rtp(x) : convert_##T##n##_rtn(x); \
  }
#define ABOVE_REAL(T, From, n) CAST(From, n, near) > x
#define BELOW_REAL(T, From, n) CAST(From, n, near) < x
#define ABOVE_INTEGER(T, I, n) convert_##I##n##_sat(near) > x || CAST(I, n, near > MAX_AS(T, I)) != (I)0
#define BELOW_INTEGER(T, I, n) convert_##I##n##_sat(near) < x
EACH_WIDTH(DIRECTED, float, int, double, ABOVE_REAL, BELOW_REAL)
EACH_WIDTH(DIRECTED, float, int, int, ABOVE_INTEGER, BELOW_INTEGER)
EACH_WIDTH(DIRECTED, float, int, uint, ABOVE_INTEGER, BELOW_INTEGER)
EACH_WIDTH(DIRECTED, float, int, long, ABOVE_INTEGER, BELOW_INTEGER)
EACH_WIDTH(DIRECTED, float, int, ulong, ABOVE_INTEGER, BELOW_INTEGER)
EACH_WIDTH(DIRECTED, double, long, long, ABOVE_INTEGER, BELOW_INTEGER)
EACH_WIDTH(DIRECTED, double, long, ulong, ABOVE_INTEGER, BELOW_INTEGER)
