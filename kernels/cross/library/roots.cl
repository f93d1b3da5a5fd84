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

#define ROOTS(T)                                                                                                   \
  /* With the powers of 8 taken out, a float's worth of the root is guessed. Halley's step triples its bits. */    \
  BUILTIN T cbrt(T x) {                                                                                            \
    T exponent, f = log_fraction(absolute(x), &exponent);                                                          \
    T eights = multiply_add(exponent, (T)1 / 3, ROUNDER(T));                                                       \
    T twos = multiply_add(rounded_part(eights), (T)-3, exponent);                                                  \
    T rest = (1 + f) * (twos > 0 ? 2 : twos < 0 ? (T)0.5 : 1);                                                     \
    T root = native_exp2(native_log2((float)rest) * (1.0f / 3)), cube = root * root * root;                        \
    root = multiply_add(root, (rest - cube) * reciprocal(2 * cube + rest), root);                                  \
    root *= power_of_2(bits_of(eights) - bits_of(ROUNDER(T)));                                                     \
    return x != 0 && absolute(x) < INFINITY ? with_sign(root, x) : x;                                              \
  }                                                                                                                \
  BUILTIN T hypot(T x, T y) {                                                                                      \
    T size = absolute(x) + absolute(y), large = BY_TYPE(T, 0x1p50f, 0x1p500), step = BY_TYPE(T, 0x1p90f, 0x1p600); \
    T scale = size > large ? 1 / step : size < 1 / large ? step : 1;                                               \
    T back = size > large ? step : size < 1 / large ? 1 / step : 1;                                                \
    T length = sqrt(multiply_add(x * scale, x * scale, y * scale * (y * scale))) * back;                           \
    if (x == 0 || y == 0) length = size;                                                                           \
    return absolute(x) == INFINITY || absolute(y) == INFINITY ? INFINITY : length;                                 \
  }                                                                                                                \
  WIDEN_1(sqrt, T) WIDEN_1(rsqrt, T) WIDEN_1(cbrt, T) WIDEN_2(hypot, T)
ROOTS(float)
ROOTS(double)
