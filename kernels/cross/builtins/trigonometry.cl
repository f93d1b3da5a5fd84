// sin, cos, sincos, tan, sinpi, cospi and tanpi. Range reduction first writes the angle's magnitude as a number of
// quarter turns and a rest within pi / 4 of 0.

// A reduced angle. Only the lowest two bits of `quarters` matter.
typedef struct {
  float rest;
  int quarters;
} float_angle;
typedef struct {
  double rest;
  int quarters;
} double_angle;

// A small angle is reduced by Cody and Waite's method: pi / 2 is split into parts, and a multiple of each is
// subtracted. Each product must be exact. On a GPU it is fused, and elsewhere the parts and the count have few enough
// bits.
#ifdef GPUSHIM_PTX
#define QUARTER_TURN(T) quarter_turn_fused_##T
#define SMALL_ANGLE(T) BY_TYPE(T, 0x1p16f, 0x1p30)
#else
#define QUARTER_TURN(T) quarter_turn_short_##T
#define SMALL_ANGLE(T) BY_TYPE(T, 0x1p12f, 0x1p20)
#endif

// A large angle is reduced by Payne and Hanek's method. The angle is an integer times a power of 2, and that power
// selects the digits of 1 / (2 pi) that matter: earlier ones only add whole turns. The float form selects them without
// indexing a table, which would stop a loop from being vectorised.
INTERNAL uint word_at(uint place, uint first, uint second, uint third, uint fourth) {
  uint of_first_two = place & 32 ? second : first;
  uint of_last_two = place & 32 ? fourth : third;
  return place & 64 ? of_last_two : of_first_two;
}
#define TURN_WORD(n) \
  word_at(place, turns_of_float[n], turns_of_float[n + 1], turns_of_float[n + 2], turns_of_float[n + 3])
#define TURN_DIGITS(n) (TURN_WORD(n) << place | TURN_WORD(n + 1) >> 1 >> ~place)
INTERNAL float_angle large_angle(float size) {
  uint place = (as_uint(size) >> 23) - 127, digits = (as_uint(size) & 0x7fffff) | 0x800000;
  ulong low = (ulong)digits * TURN_DIGITS(1) + ((ulong)digits * TURN_DIGITS(2) >> 32);
  uint high = digits * TURN_DIGITS(0) + (uint)(low >> 32);
  uint quarters = (high + (1 << 29)) >> 30;
  double turns = multiply_add((double)(int)((uint)low >> 1), 0x1p-31, (double)(int)(high - (quarters << 30)));
  return (float_angle){size < INFINITY ? (float)(turns * (M_PI * 0x1p-31)) : NAN, quarters};
}

static __attribute__((overloadable, noinline)) double_angle large_angle(double size) {
  if (!(size < INFINITY)) return (double_angle){NAN, 0};
  uint place = (as_ulong(size) >> 52) - 1023, shift = place & 63;
  constant ulong* from = turns_of_double + place / 64;
  ulong words[3], digits = (as_ulong(size) & 0xfffffffffffff) | 0x10000000000000;
#pragma unroll
  for (int i = 0; i < 3; ++i) words[i] = from[i] << shift | from[i + 1] >> 1 >> (63 - shift);
  ulong carried = mul_hi(digits, words[2]), low = digits * words[1] + carried;
  // The last term is there because low is read as signed below.
  ulong high = digits * words[0] + mul_hi(digits, words[1]) + (low < carried) + (low >> 63);
  ulong quarters = (high + (1L << 61)) >> 62;
  long signed_high = high - (quarters << 62);
  double leading = signed_high;
  double trailing = multiply_add((double)(long)low, 0x1p-64, (double)(signed_high - convert_long(leading)));
  constant double* quarter = quarter_turn_fused_double;
  double rest = multiply_add(leading, quarter[0], multiply_add(trailing, quarter[0], leading * quarter[1]));
  return (double_angle){rest * 0x1p-62, quarters};
}

#define TRIGONOMETRY(T)                                                                                            \
  INTERNAL T##_angle small_angle(T size) {                                                                         \
    T sum = multiply_add(size, (T)M_2_PI, ROUNDER(T)), count = rounded_part(sum);                                  \
    _Pragma("unroll") for (int i = 0; i < sizeof(QUARTER_TURN(T)) / sizeof(T); ++i)                                \
      size = multiply_add(count, -QUARTER_TURN(T)[i], size);                                                       \
    return (T##_angle){size, bits_of(sum)};                                                                        \
  }                                                                                                                \
  INTERNAL T##_angle angle_of(T x) {                                                                               \
    if (UNLIKELY(!(absolute(x) < SMALL_ANGLE(T)))) return large_angle(absolute(x));                                \
    return small_angle(absolute(x));                                                                               \
  }                                                                                                                \
  INTERNAL T small_sin(T x) { return multiply_add(sin_series(x * x), x * x * x, x); }                              \
  INTERNAL T small_cos(T x) { return multiply_add(multiply_add(cos_series(x * x), x * x, (T)-0.5), x * x, (T)1); } \
  /* Negates x if the last bit of `odd` is set. */                                                                 \
  INTERNAL T negate_if(T x, int odd) { return as_##T(bits_of(x) ^ (T##_bits)odd << (8 * sizeof(T) - 1)); }         \
  INTERNAL T sin_of(T##_angle angle, int more_quarters) {                                                          \
    int quarters = angle.quarters + more_quarters;                                                                 \
    T if_even = small_sin(angle.rest), if_odd = small_cos(angle.rest);                                             \
    return negate_if(quarters & 1 ? if_odd : if_even, quarters >> 1);                                              \
  }                                                                                                                \
  INTERNAL T tan_of(T##_angle angle) {                                                                             \
    T square = angle.rest * angle.rest, slope = multiply_add(tan_series(square), square * angle.rest, angle.rest); \
    return angle.quarters & 1 ? -reciprocal(slope) : slope;                                                        \
  }                                                                                                                \
  BUILTIN T sin(T x) { return negate_if(sin_of(angle_of(x), 0), bits_of(x) < 0); }                                 \
  BUILTIN T cos(T x) { return sin_of(angle_of(x), 1); }                                                            \
  BUILTIN T tan(T x) { return negate_if(tan_of(angle_of(x)), bits_of(x) < 0); }                                    \
  BUILTIN T sincos(T x, private T* cosine) {                                                                       \
    T##_angle angle = angle_of(x);                                                                                 \
    *cosine = sin_of(angle, 1);                                                                                    \
    return negate_if(sin_of(angle, 0), bits_of(x) < 0);                                                            \
  }                                                                                                                \
  VECTORIZE_1(sin, T) VECTORIZE_1(cos, T) VECTORIZE_1(tan, T) VECTORIZE_WITH_OUTPUT(sincos, T, T)
TRIGONOMETRY(float)
TRIGONOMETRY(double)

// Adding 0 turns -0 into 0, which gives the zeros and infinities the signs that OpenCL lists.
#define IN_HALF_TURNS(T)                                                                            \
  INTERNAL T##_angle angle_of_half_turns(T x) {                                                     \
    T part = absolute(x) - 2 * rint(absolute(x) / 2), sum = 2 * part + ROUNDER(T);                  \
    return (T##_angle){(part - rounded_part(sum) / 2) * (T)M_PI, bits_of(sum)};                     \
  }                                                                                                 \
  BUILTIN T sinpi(T x) { return negate_if(sin_of(angle_of_half_turns(x), 0) + 0, bits_of(x) < 0); } \
  BUILTIN T cospi(T x) { return sin_of(angle_of_half_turns(x), 1) + 0; }                            \
  BUILTIN T tanpi(T x) { return sinpi(x) / cospi(x); }                                              \
  VECTORIZE_1(sinpi, T) VECTORIZE_1(cospi, T) VECTORIZE_1(tanpi, T)
IN_HALF_TURNS(float)
IN_HALF_TURNS(double)
