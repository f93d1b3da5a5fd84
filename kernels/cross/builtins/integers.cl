// The integer functions that libclc lacks, gets wrong for the minimum integer, or makes needlessly slow.

#define MAD_HI(T, n) \
  BUILTIN T##n mad_hi(T##n a, T##n b, T##n c) { return mul_hi(a, b) + c; }
EACH_INTEGER(EACH_WIDTH, MAD_HI)

// Every target has one instruction for this.
BUILTIN long mul_hi(long a, long b) { return (__int128)a * b >> 64; }
BUILTIN ulong mul_hi(ulong a, ulong b) { return (unsigned __int128)a * b >> 64; }
VECTORIZE_2(mul_hi, long)
VECTORIZE_2(mul_hi, ulong)

// OpenCL leaves factors of more than 24 bits to the implementation, and a full multiplication is the fastest.
#define MULTIPLY_24(T, n)                                                                 \
  BUILTIN T##n mul24(T##n a, T##n b) { return as_##T##n(as_uint##n(a) * as_uint##n(b)); } \
  BUILTIN T##n mad24(T##n a, T##n b, T##n c) { return as_##T##n(as_uint##n(mul24(a, b)) + as_uint##n(c)); }
EACH_WIDTH(MULTIPLY_24, int)
EACH_WIDTH(MULTIPLY_24, uint)

// OpenCL's shifts take their count modulo the width. LLVM's 64-bit rotation in PTX does not, so for PTX the rotation
// is written in a form that the optimiser does not recognise.
#define ROTATED_uint(x, count) (x << count | x >> -count)
#ifdef GPUSHIM_PTX
#define ROTATED_ulong(x, count) (x << count ^ x >> 1 >> ~count)
#else
#define ROTATED_ulong ROTATED_uint
#endif
#define ROTATE(T, U, n) \
  BUILTIN T##n rotate(T##n x, T##n count) { return as_##T##n(ROTATED_##U(as_##U##n(x), as_##U##n(count))); }
EACH_WIDTH(ROTATE, int, uint)
EACH_WIDTH(ROTATE, uint, uint)
EACH_WIDTH(ROTATE, long, ulong)
EACH_WIDTH(ROTATE, ulong, ulong)

// A difference overflowed if the operands' signs differ and its own sign is not that of x.
#define SUBTRACT_SATURATING(T, max_value, n)                                                            \
  BUILTIN T##n sub_sat(T##n x, T##n y) {                                                                \
    T##n difference = as_##T##n(as_u##T##n(x) - as_u##T##n(y));                                         \
    return ((x ^ y) & (x ^ difference)) < 0 ? (x >> (8 * (int)sizeof(T) - 1)) ^ max_value : difference; \
  }
EACH_WIDTH(SUBTRACT_SATURATING, int, INT_MAX)
EACH_WIDTH(SUBTRACT_SATURATING, long, LONG_MAX)

BUILTIN long mad_sat(long a, long b, long c) {
  __int128 exact = (__int128)a * b + c;
  if (exact > LONG_MAX) return LONG_MAX;
  return exact < LONG_MIN ? LONG_MIN : (long)exact;
}
#define MAD_SAT_LANES(T, n)                                                         \
  BUILTIN T##n mad_sat(T##n a, T##n b, T##n c) {                                    \
    _Pragma("unroll") for (int i = 0; i < n; ++i) a[i] = mad_sat(a[i], b[i], c[i]); \
    return a;                                                                       \
  }
EACH_VECTOR(MAD_SAT_LANES, long)
