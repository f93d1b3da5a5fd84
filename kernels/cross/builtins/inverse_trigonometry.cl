// atan, atan2, asin and acos.

#define INVERSE_TRIGONOMETRY(T)                                                                     \
  INTERNAL T small_atan(T x) { return multiply_add(atan_series(x * x) * (x * x), x, x); }           \
  BUILTIN T atan(T x) {                                                                             \
    T size = at_most(absolute(x), (T)1e30), angle = small_atan(size > 1 ? reciprocal(size) : size); \
    return with_sign(size > 1 ? (T)M_PI_2 - angle : angle, x);                                      \
  }                                                                                                 \
  BUILTIN T atan2(T y, T x) {                                                                       \
    T up = absolute(y), along = absolute(x);                                                        \
    T shorter = up > along ? along : up;                                                            \
    T longer = up > along ? up : along;                                                             \
    T angle_if_equal = up == 0 ? 0 : (T)M_PI_4;                                                     \
    T angle = up == along ? angle_if_equal : small_atan(shorter / longer);                          \
    if (up > along) angle = (T)M_PI_2 - angle;                                                      \
    return with_sign(bits_of(x) < 0 ? (T)M_PI - angle : angle, y);                                  \
  }                                                                                                 \
  /* small_asin(x) is asin(x) for a small x. Otherwise it is acos(|x|) / 2, whose sine is small. */ \
  INTERNAL bool is_small_sine(T x) { return absolute(x) < (T)0.57; }                                \
  INTERNAL T small_asin(T x) {                                                                      \
    T square = is_small_sine(x) ? x * x : multiply_add(absolute(x), (T)-0.5, (T)0.5);               \
    T sine = is_small_sine(x) ? x : rough_sqrt(square);                                             \
    return multiply_add(asin_series(square) * square, sine, sine);                                  \
  }                                                                                                 \
  BUILTIN T asin(T x) {                                                                             \
    T angle = small_asin(x);                                                                        \
    return with_sign(is_small_sine(x) ? angle : multiply_add(angle, (T)-2, (T)M_PI_2), x);          \
  }                                                                                                 \
  BUILTIN T acos(T x) {                                                                             \
    T angle = small_asin(x);                                                                        \
    if (is_small_sine(x)) return (T)M_PI_2 - angle;                                                 \
    return x < 0 ? (T)M_PI - 2 * angle : 2 * angle;                                                 \
  }                                                                                                 \
  VECTORIZE_1(atan, T) VECTORIZE_2(atan2, T) VECTORIZE_1(asin, T) VECTORIZE_1(acos, T)
INVERSE_TRIGONOMETRY(float)
INVERSE_TRIGONOMETRY(double)

// libclc's acospi gives 0.5 for a negative NaN on a GPU, where fabs leaves the sign of a NaN alone.
BUILTIN double acospi(double x) { return acos(x) / M_PI; }
VECTORIZE_1(acospi, double)
