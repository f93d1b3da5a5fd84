// The functions that compute in half itself, so that a GPU uses its instructions for one half or a pair of them.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A product that is added to is fused on every target: see round_halves_once() in passes/passes.hpp.
// As for float, min and max return y if x is NaN.
#define ARITHMETIC(T, n)                                                             \
  BUILTIN T##n fma(T##n a, T##n b, T##n c) { return a * b + c; }                     \
  BUILTIN T##n mad(T##n a, T##n b, T##n c) { return a * b + c; }                     \
  BUILTIN T##n mix(T##n x, T##n y, T##n a) { return (y - x) * a + x; }               \
  BUILTIN T##n fabs(T##n x) { return copysign(x, (T##n)0); }                         \
  BUILTIN T##n copysign(T##n x, T##n y) { return bitselect(x, y, (T##n)(-0.0h)); }   \
  BUILTIN T##n min(T##n x, T##n y) { return x < y ? x : y; }                         \
  BUILTIN T##n max(T##n x, T##n y) { return x > y ? x : y; }                         \
  BUILTIN T##n fmin(T##n x, T##n y) { return y != y ? x : min(x, y); }               \
  BUILTIN T##n fmax(T##n x, T##n y) { return y != y ? x : max(x, y); }               \
  BUILTIN T##n clamp(T##n x, T##n low, T##n high) { return min(max(x, low), high); } \
  BUILTIN T##n step(T##n edge, T##n x) { return x < edge ? (T##n)0 : (T##n)1; }      \
  BUILTIN T##n nan(ushort##n code) { return as_##T##n((ushort##n)(code | (ushort)0x7e00)); }
EACH_WIDTH(ARITHMETIC, half)

// The forms that take one scalar for all the lanes.
#define WITH_SCALARS(T, n)                                                                        \
  BUILTIN T##n mix(T##n x, T##n y, T a) { return mix(x, y, (T##n)a); }                            \
  BUILTIN T##n min(T##n x, T y) { return min(x, (T##n)y); }                                       \
  BUILTIN T##n max(T##n x, T y) { return max(x, (T##n)y); }                                       \
  BUILTIN T##n fmin(T##n x, T y) { return fmin(x, (T##n)y); }                                     \
  BUILTIN T##n fmax(T##n x, T y) { return fmax(x, (T##n)y); }                                     \
  BUILTIN T##n clamp(T##n x, T low, T high) { return clamp(x, (T##n)low, (T##n)high); }           \
  BUILTIN T##n step(T edge, T##n x) { return step((T##n)edge, x); }                               \
  BUILTIN T##n smoothstep(T low, T high, T##n x) { return smoothstep((T##n)low, (T##n)high, x); } \
  BUILTIN T##n ldexp(T##n x, int by) { return ldexp(x, (int##n)by); }
EACH_VECTOR(WITH_SCALARS, half)

BUILTIN half nextafter(half x, half y) {
  if (!islessgreater(x, y)) return x == y ? y : x + y;
  if (x == 0) return copysign(0x1p-24h, y);
  return as_half((short)(as_short(x) + ((x < y) == (x > 0) ? 1 : -1)));
}
VECTORIZE_2(nextafter, half)
