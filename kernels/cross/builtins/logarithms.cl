// log, log2, log10 and log1p. The GPU's own instruction is of no use here: its error near 1 is absolute, not relative.

#define LOGARITHM_PRIMITIVES(T)                                                              \
  /* Writes a positive x as (1 + f) 2^exponent, with 1 + f between sqrt(1/2) and sqrt(2). */ \
  INTERNAL T log_fraction(T x, T* exponent) {                                                \
    bool subnormal = x < MIN_NORMAL(T);                                                      \
    T##_bits bits = bits_of(subnormal ? x * (T)0x1p60 : x);                                  \
    T##_bits doublings = (bits - bits_of((T)M_SQRT1_2)) >> FRACTION_BITS(T);                 \
    *exponent = (int)doublings - (subnormal ? 60 : 0);                                       \
    return as_##T(bits - (doublings << FRACTION_BITS(T))) - 1;                               \
  }                                                                                          \
  /* Returns `ordinary` if x is positive and finite, and otherwise the special value. */     \
  INTERNAL T log_or_limit(T x, T ordinary) {                                                 \
    if (UNLIKELY(!(x > 0 && x < INFINITY))) {                                                \
      if (x == 0) return -INFINITY;                                                          \
      return x < 0 ? NAN : x;                                                                \
    }                                                                                        \
    return ordinary;                                                                         \
  }
LOGARITHM_PRIMITIVES(float)
LOGARITHM_PRIMITIVES(double)

// log(1 + f) - f. With s = f / (2 + f) the logarithm is 2 atanh(s), whose series is short, and 2 s is f - s f.
INTERNAL float log_excess(float f) { return log_series(f) * f * f; }
INTERNAL double log_excess(double f) {
  double s = f * reciprocal(2 + f), square = s * s;
  return s * multiply_add(multiply_add(atanh_series(square), square, 2.0 / 3), square, -f);
}

// of_2 + of_2_low is the logarithm of 2 in this base, and of_e is that of e.
#define LOGARITHM(name, of_2, of_2_low, of_e, T)                                         \
  BUILTIN T name(T x) {                                                                  \
    T exponent, f = log_fraction(x, &exponent);                                          \
    T of_fraction = multiply_add(f, (T)(of_e), log_excess(f) * (T)(of_e));               \
    if (of_2_low != 0) of_fraction = multiply_add(exponent, (T)(of_2_low), of_fraction); \
    return log_or_limit(x, multiply_add(exponent, (T)(of_2), of_fraction));              \
  }                                                                                      \
  VECTORIZE_1(name, T)
EACH_REAL(LOGARITHM, log, M_LN2, 0, 1)
EACH_REAL(LOGARITHM, log2, 1, 0, M_LOG2E)
EACH_REAL(LOGARITHM, log10, 0x1.344p-2, 0x1.3509f79fef312p-18, M_LOG10E)

// The rounding error of 1 + x is multiplied by the logarithm's slope, and added back.
#define LOG1P(T)                                                                                \
  BUILTIN T log1p(T x) {                                                                        \
    T sum = 1 + x, exponent, f = log_fraction(sum, &exponent);                                  \
    T lost = exponent == 0 ? 0 : (x - (absolute(sum) - 1)) * reciprocal(at_most(sum, (T)1e30)); \
    if (exponent == 0) f = x;                                                                   \
    T small = multiply_add(exponent, log_of_2_##T[1], lost) + log_excess(f);                    \
    return log_or_limit(sum, with_sign(multiply_add(exponent, log_of_2_##T[0], f + small), x)); \
  }                                                                                             \
  VECTORIZE_1(log1p, T)
LOG1P(float)
LOG1P(double)
