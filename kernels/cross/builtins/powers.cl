// pow, powr, pown and rootn, as exp(y log x). The product multiplies the logarithm's error by up to 745, so both are
// carried as pairs, in twice the precision.

// The terms of 2 atanh(s) after the first. A float's range is so narrow that they need no pairs there.
INTERNAL float_pair atanh_excess(float s) {
  float square = s * s;
  return (float_pair){product(square * s, multiply_add(atanh_series(square), square, 2.0f / 3)), -0.0f};
}
INTERNAL double_pair atanh_excess(double s) {
  double_pair square = exact_product(s, s), cube = exact_product(square.high, s);
  double_pair third = exact_product(cube.high, 2.0 / 3);
  double low = multiply_add(multiply_add(square.low, s, cube.low), 2.0 / 3, third.low);
  double two_thirds_low = 0x1p-53 / 3;
  double rest = multiply_add(atanh_series(square.high), square.high, two_thirds_low);
  return (double_pair){third.high, multiply_add(rest, cube.high, low)};
}

#define POWERS(T)                                                                                      \
  INTERNAL T##_pair precise_log(T x) {                                                                 \
    T exponent, f = log_fraction(x, &exponent);                                                        \
    T inverse = reciprocal(2 + f), s = product(f, inverse);                                            \
    T s_low = cancel(-s, f, multiply_add(s, (T)-2, f)) * inverse;                                      \
    T##_pair excess = atanh_excess(s), series = exact_sum(2 * s, excess.high);                         \
    T##_pair whole = exact_sum(exponent * log_of_2_##T[0], series.high);                               \
    T slope = multiply_add(2 * s, s, (T)2);                                                            \
    T low = multiply_add(s_low, slope, excess.low) + series.low + whole.low;                           \
    return exact_sum(whole.high, multiply_add(exponent, log_of_2_##T[1], low));                        \
  }                                                                                                    \
  /* x^(y + y_low), with powr's special cases: they are those of exp(y log x). */                      \
  INTERNAL T power(T x, T y, T y_low) {                                                                \
    T##_pair logarithm = precise_log(x), exponent = exact_product(y, log_or_limit(x, logarithm.high)); \
    T low = multiply_add(y, logarithm.low, exponent.low);                                              \
    if (y_low != 0) low = multiply_add(y_low, logarithm.high, low);                                    \
    return exp_of_sum(exponent.high, absolute(exponent.high) < 1000 ? low : 0);                        \
  }                                                                                                    \
  INTERNAL bool is_whole(T size) {                                                                     \
    T all_whole = BY_TYPE(T, 0x1p23f, 0x1p52);                                                         \
    return size >= all_whole || absolute(size + all_whole) - all_whole == size;                        \
  }                                                                                                    \
  BUILTIN T powr(T x, T y) { return power(x, y, (T)0); }                                               \
  BUILTIN T pow(T x, T y) {                                                                            \
    T result = power(absolute(x), y, (T)0);                                                            \
    if (y == 0 || x == 1) result = 1;                                                                  \
    if (UNLIKELY(bits_of(x) < 0)) {                                                                    \
      if (!is_whole(absolute(y))) return x == 0 || x == -INFINITY ? result : NAN;                      \
      if (x == -1) result = 1;                                                                         \
      if (!is_whole(absolute(y) / 2)) result = -result;                                                \
    }                                                                                                  \
    return result;                                                                                     \
  }                                                                                                    \
  /* A float cannot hold every int exactly, but a pair can. */                                         \
  INTERNAL T##_pair as_pair(int n, T type) { return exact_sum((T)(n & -256), (T)(n & 255)); }          \
  BUILTIN T pown(T x, int n) {                                                                         \
    T##_pair y = as_pair(n, x);                                                                        \
    T size = n == 0 ? 1 : power(absolute(x), y.high, y.low);                                           \
    return n & 1 ? with_sign(size, x) : size;                                                          \
  }                                                                                                    \
  /* If T cannot hold n exactly, the result is so near 1 that the error does not show. */              \
  BUILTIN T rootn(T x, int n) {                                                                        \
    T y = reciprocal((T)n), size = power(absolute(x), y, cancel(-y, (T)n, (T)1) * y);                  \
    if (n & 1) return with_sign(size, x);                                                              \
    return n == 0 || x < 0 ? NAN : size;                                                               \
  }
POWERS(float)
POWERS(double)

EACH_REAL(VECTORIZE_2, pow)
EACH_REAL(VECTORIZE_2, powr)
EACH_REAL(VECTORIZE_WITH_INT, pown)
EACH_REAL(VECTORIZE_WITH_INT, rootn)
