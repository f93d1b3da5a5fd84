// Calls the functions of libclc that kernels use most. This file is linked with libclc once, which leaves a library of
// just those functions. Clang opens that in a tenth of the time, so most sources never need the whole of libclc.
// A function that is missing here still works, and only makes its caller's build slower. No kernel calls these.

#define EACH_SHORT_WIDTH(define, T) define(T, ) define(T, 2) define(T, 3) define(T, 4)

#define CALL_REAL_FUNCTIONS(T, n)                                                                     \
  BUILTIN void __gpushim_call_reals(T##n x, T scalar) {                                               \
    fabs(x); floor(x); ceil(x); rint(x); round(x); trunc(x); sign(x); radians(x); degrees(x);         \
    min(x, x); max(x, x); fmin(x, x); fmax(x, x); copysign(x, x); step(x, x);                         \
    min(x, scalar); max(x, scalar); fmin(x, scalar); fmax(x, scalar); clamp(x, scalar, scalar);       \
    mad(x, x, x); fma(x, x, x); clamp(x, x, x); mix(x, x, x); mix(x, x, scalar); smoothstep(x, x, x); \
    dot(x, x); length(x); distance(x, x); normalize(x); isnan(x); isinf(x); isfinite(x);              \
  }
EACH_SHORT_WIDTH(CALL_REAL_FUNCTIONS, float)
EACH_SHORT_WIDTH(CALL_REAL_FUNCTIONS, double)

#define CALL_INTEGER_FUNCTIONS(T, n)                                               \
  BUILTIN void __gpushim_call_integers(T##n x, T scalar) {                         \
    abs(x); clz(x); popcount(x); min(x, x); max(x, x); mul_hi(x, x); rotate(x, x); \
    min(x, scalar); max(x, scalar); clamp(x, scalar, scalar); clamp(x, x, x);      \
    select(x, x, x); bitselect(x, x, x);                                           \
  }
EACH_SHORT_WIDTH(CALL_INTEGER_FUNCTIONS, int)
EACH_SHORT_WIDTH(CALL_INTEGER_FUNCTIONS, uint)
CALL_INTEGER_FUNCTIONS(long, )
CALL_INTEGER_FUNCTIONS(ulong, )

#define CALL_CONVERSIONS(T, n)                                                        \
  BUILTIN void __gpushim_call_conversions(T##n x) {                                   \
    convert_float##n(x); convert_double##n(x); convert_int##n(x); convert_uint##n(x); \
    convert_long##n(x); convert_uchar##n(x); convert_uchar##n##_sat(x);               \
  }
EACH_SHORT_WIDTH(CALL_CONVERSIONS, float)
EACH_SHORT_WIDTH(CALL_CONVERSIONS, int)
EACH_SHORT_WIDTH(CALL_CONVERSIONS, uchar)
CALL_CONVERSIONS(double, )
CALL_CONVERSIONS(uint, )

#define CALL_FLOAT_FUNCTIONS(T, n)                          \
  BUILTIN void __gpushim_call_floats(T##n x, int##n mask) { \
    select(x, x, mask); any(mask); all(mask);               \
    fast_length(x); fast_distance(x, x); fast_normalize(x); \
  }
EACH_SHORT_WIDTH(CALL_FLOAT_FUNCTIONS, float)
BUILTIN void __gpushim_call_cross(float4 x) { cross(x, x); cross(x.xyz, x.xyz); }

#define CALL_LOADS_AND_STORES(space, T)                                                    \
  BUILTIN void __gpushim_call_loads(space T* p) {                                          \
    vstore2(vload2(0, p), 0, p); vstore3(vload3(0, p), 0, p); vstore4(vload4(0, p), 0, p); \
    vstore8(vload8(0, p), 0, p); vstore16(vload16(0, p), 0, p);                            \
  }
CALL_LOADS_AND_STORES(global, float)
CALL_LOADS_AND_STORES(global, int)
CALL_LOADS_AND_STORES(global, uchar)
CALL_LOADS_AND_STORES(local, float)

#define CALL_ATOMICS(space, T)                                                                            \
  BUILTIN void __gpushim_call_atomics(space T* p, T x) {                                                  \
    atomic_add(p, x); atomic_sub(p, x); atomic_inc(p); atomic_dec(p); atomic_min(p, x); atomic_max(p, x); \
    atomic_and(p, x); atomic_or(p, x); atomic_xor(p, x); atomic_xchg(p, x); atomic_cmpxchg(p, x, x);      \
  }
CALL_ATOMICS(global, int)
CALL_ATOMICS(global, uint)
CALL_ATOMICS(local, int)
CALL_ATOMICS(local, uint)
