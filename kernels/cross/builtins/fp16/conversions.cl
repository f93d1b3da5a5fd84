// convert_* to and from half.

// The lanes of a width, which is empty for a scalar.
#define COUNT(n) (n + 0 > 1 ? n + 0 : 1)
#define EACH_ELEMENT(n) _Pragma("unroll") for (int i = 0; i < COUNT(n); ++i)

// LLVM 14 makes bad PTX from a load of eight or more halves that are widened at once, so a GPU goes lane by lane.
#define WIDEN_LANES(T, n)                       \
  BUILTIN T##n convert_##T##n(half##n x) {      \
    T##n wide = 0;                              \
    EACH_LANE(n) LANE(T, wide) = LANE(half, x); \
    return wide;                                \
  }
#define WIDEN_VECTOR(T, n) \
  BUILTIN T##n convert_##T##n(half##n x) { return CAST(T, n, x); }
#ifdef GPUSHIM_PTX
EACH_REAL(EACH_VECTOR, WIDEN_LANES)
#else
EACH_REAL(EACH_VECTOR, WIDEN_VECTOR)
#endif
WIDEN_VECTOR(float, )
WIDEN_VECTOR(double, )
EACH_WIDTH(WIDEN_VECTOR, half)

// These conversions are exact, so the rounding mode makes no difference.
#define EXACT(T, n, mode) \
  BUILTIN T##n convert_##T##n##mode(half##n x) { return convert_##T##n(x); }
#define EXACT_MODES(T, n) EXACT(T, n, _rte) EXACT(T, n, _rtz) EXACT(T, n, _rtp) EXACT(T, n, _rtn)
EACH_REAL(EACH_WIDTH, EXACT_MODES)
EACH_WIDTH(EXACT_MODES, half)

#define TO_INTEGER(I, n, mode)                                                                       \
  BUILTIN I##n convert_##I##n##mode(half##n x) { return convert_##I##n##mode(convert_float##n(x)); } \
  BUILTIN I##n convert_##I##n##_sat##mode(half##n x) { return convert_##I##n##_sat##mode(convert_float##n(x)); }
#define TO_INTEGERS(I, n) \
  TO_INTEGER(I, n, ) TO_INTEGER(I, n, _rte) TO_INTEGER(I, n, _rtz) TO_INTEGER(I, n, _rtp) TO_INTEGER(I, n, _rtn)
EACH_INTEGER(EACH_WIDTH, TO_INTEGERS)

// The directed roundings of a float or a double. A GPU has an instruction for each.
#ifdef GPUSHIM_PTX
#define NARROW(T, mode, instruction, kind)                  \
  INTERNAL half narrow##mode(T x) {                         \
    ushort bits;                                            \
    __asm__(instruction " %0, %1;" : "=h"(bits) : kind(x)); \
    return as_half(bits);                                   \
  }
#else
#define NARROW(T, mode, instruction, kind) \
  INTERNAL half narrow##mode(T x) {        \
    half result;                           \
    vstore_half##mode(x, 0, &result);      \
    return result;                         \
  }
#endif
#define NARROWINGS(mode, cvt) NARROW(float, mode, cvt ".f16.f32", "f") NARROW(double, mode, cvt ".f16.f64", "d")
NARROWINGS(_rtz, "cvt.rz")
NARROWINGS(_rtp, "cvt.rp")
NARROWINGS(_rtn, "cvt.rm")

// An integer goes through float, which is exact for any that is near the range of a half.
#define DIRECTED(From, Through, n, mode)                                       \
  BUILTIN half##n convert_half##n##mode(From##n x) {                           \
    half##n result = 0;                                                        \
    EACH_ELEMENT(n) LANE(half, result) = narrow##mode((Through)LANE(From, x)); \
    return result;                                                             \
  }
#define TO_HALF(Through, From, n)                                               \
  BUILTIN half##n convert_half##n(From##n x) { return CAST(half, n, x); }       \
  BUILTIN half##n convert_half##n##_rte(From##n x) { return CAST(half, n, x); } \
  DIRECTED(From, Through, n, _rtz) DIRECTED(From, Through, n, _rtp) DIRECTED(From, Through, n, _rtn)
EACH_INTEGER(EACH_WIDTH, TO_HALF, float)
EACH_WIDTH(TO_HALF, float, float)
EACH_WIDTH(TO_HALF, double, double)
