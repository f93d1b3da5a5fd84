// sqrt, rsqrt, cbrt and hypot.

BUILTIN float sqrt(float x) { return __builtin_sqrtf(x); }
BUILTIN double sqrt(double x) { return __builtin_sqrt(x); }
#ifdef GPUSHIM_PTX
BUILTIN float rsqrt(float x) { return __nvvm_rsqrt_approx_f(x); }
BUILTIN double rsqrt(double x) { return __nvvm_rsqrt_approx_d(x); }
#else
BUILTIN float rsqrt(float x) { return 1 / sqrt(x); }
BUILTIN double rsqrt(double x) { return 1 / sqrt(x); }
#endif

// A faster sqrt, for an x that is not subnormal and a result whose last bit does not matter.
INTERNAL float rough_sqrt(float x) { return native_sqrt(x); }
INTERNAL double rough_sqrt(double x) { return sqrt(x); }

// This estimates the root by logarithms, and refines it with one step of Newton's method.
BUILTIN float cbrt(float x) {
#ifdef GPUSHIM_PTX
  float logarithm = __nvvm_lg2_approx_f(absolute(x));
#else
  float logarithm = log2(absolute(x));
#endif
  float root = native_exp2(logarithm * (1.0f / 3));
  root = multiply_add(multiply_add(absolute(x), reciprocal(root * root), -root), 1.0f / 3, root);
  return absolute(logarithm) < INFINITY ? with_sign(root, x) : x;
}

// Once the powers of 8 are taken out, a float can hold the estimate. One step of Halley's method triples its precision.
BUILTIN double cbrt(double x) {
  double exponent, f = log_fraction(absolute(x), &exponent);
  double eights = multiply_add(exponent, 1.0 / 3, ROUNDER(double));
  double twos = multiply_add(rounded_part(eights), -3.0, exponent);
  double factor = twos < 0 ? 0.5 : 1;
  if (twos > 0) factor = 2;
  double rest = (1 + f) * factor;
  double root = native_exp2(native_log2((float)rest) * (1.0f / 3)), cube = root * root * root;
  root = multiply_add(root, (rest - cube) * reciprocal(2 * cube + rest), root);
  root *= power_of_2(bits_of(eights) - bits_of(ROUNDER(double)));
  return x != 0 && absolute(x) < INFINITY ? with_sign(root, x) : x;
}

// hypot scales its arguments, so that their squares neither overflow nor underflow.
#define ROOTS(T)                                                                                                   \
  BUILTIN T hypot(T x, T y) {                                                                                      \
    T size = absolute(x) + absolute(y), large = BY_TYPE(T, 0x1p50f, 0x1p500), step = BY_TYPE(T, 0x1p90f, 0x1p600); \
    T scale = size < 1 / large ? step : 1;                                                                         \
    if (size > large) scale = 1 / step;                                                                            \
    T back = size < 1 / large ? 1 / step : 1;                                                                      \
    if (size > large) back = step;                                                                                 \
    T length = rough_sqrt(multiply_add(x * scale, x * scale, y * scale * (y * scale))) * back;                     \
    if (x == 0 || y == 0) length = size;                                                                           \
    return absolute(x) == INFINITY || absolute(y) == INFINITY ? INFINITY : length;                                 \
  }                                                                                                                \
  VECTORIZE_1(sqrt, T) VECTORIZE_1(rsqrt, T) VECTORIZE_1(cbrt, T) VECTORIZE_2(hypot, T)
ROOTS(float)
ROOTS(double)
