// The functions that the rows of formulas.hpp call, in the subset that OpenCL C and C++ share.

// Both zeros give 0, and a NaN gives itself.
INLINE number sign_of(number x) {
  if (x > 0) return 1;
  if (x < 0) return (number)-1;
  return x == 0 ? 0 : x;
}

// Exponentiation by squaring. It wraps around.
INLINE u64 integer_power(u64 base, u64 exponent) {
  u64 power = 1;
  while (exponent != 0) {
    power *= (exponent & 1) != 0 ? base : 1;
    exponent >>= 1;
    base *= base;
  }
  return power;
}

// In integer division, a divisor of 0 gives 0, and the lowest integer divided by -1 wraps around. Either would trap on
// a CPU. This one rounds toward zero.
INLINE number integer_quotient(number x, number y) {
  if (y == 0) return 0;
  return LOWEST < 0 && y == (number)-1 ? (number)(0 - (wrapping)x) : x / y;
}

// These two round the quotient down.
INLINE wrapping integer_floor_quotient(number x, number y) {
  if (y == 0) return 0;
  if (LOWEST < 0 && y == (number)-1) return 0 - (wrapping)x;
  const number quotient = x / y;
  return (wrapping)quotient - (quotient * y != x && (x < 0) != (y < 0) ? 1 : 0);
}

INLINE wrapping integer_remainder(number x, number y) {
  return y == 0 ? 0 : (wrapping)x - integer_floor_quotient(x, y) * (wrapping)y;
}

// A compensated sum: the rounded value, and the rounding error that it has lost so far.
typedef struct { accumulator value, error; } Sum;

INLINE Sum sum_of(accumulator value) {
  const Sum sum = {value, 0};
  return sum;
}

// Knuth's two-sum, which finds the rounding error of an addition exactly.
INLINE Sum add_sums(Sum a, Sum b) {
  const accumulator value = a.value + b.value, b_part = value - a.value;
  const Sum sum = {value, a.error + b.error + ((a.value - (value - b_part)) + (b.value - b_part))};
  return sum;
}

// The error of an infinite sum is NaN, and must not be added.
INLINE accumulator sum_value(Sum sum) { return sum.error == sum.error ? sum.value + sum.error : sum.value; }

// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself
INLINE number min_or_nan(number a, number b) { return a < b || a != a ? a : b; }
INLINE number max_or_nan(number a, number b) { return a > b || a != a ? a : b; }
// NOLINTEND(misc-redundant-expression)

// A value and its position. `unused` fills what would be padding, which Mesa's compiler lays out inconsistently.
typedef struct { i64 position; number value, unused; } Positioned;

INLINE Positioned positioned(number value, i64 position) {
  const Positioned both = {position, value, 0};
  return both;
}

// A NaN wins over any number. Of two equal values, the one at the earlier position wins.
INLINE Positioned pick_extreme(Positioned a, Positioned b, bool b_is_better) {
  const bool a_is_nan = a.value != a.value, b_is_nan = b.value != b.value;
  const bool tied = a.value == b.value || (a_is_nan && b_is_nan);
  const bool take_b = tied ? b.position < a.position : b_is_better || b_is_nan;
  return positioned(take_b ? b.value : a.value, take_b ? b.position : a.position);
}

#if REAL
// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself
// Returns x if it is NaN, with its bits unchanged, whatever the driver's function gave for `value`. R tells its NA from
// other NaNs by those bits.
INLINE number unless_nan(number x, number value) { return x != x ? x : value; }

// 1 to any power, and anything to the power 0, is 1. pow() need not say so for a signalling NaN, such as R's NA.
INLINE number real_power(number x, number y) {
  return x == 1 || y == 0 ? 1 : unless_nan(x, unless_nan(y, pow(x, y)));
}

// The result has the sign of y, as in Python. fmod() is exact, but has the sign of x.
INLINE number real_remainder(number x, number y) {
  const number rest = fmod(x, y);
  number remainder = rest;
  if (rest == 0) {
    remainder = copysign(rest, y);
  } else if ((rest < 0) != (y < 0)) {
    remainder = rest + y;
  }
  return unless_nan(x, unless_nan(y, remainder));
}
// NOLINTEND(misc-redundant-expression)

// floor(x / y) would be one too large where the quotient rounds up to a whole number, as that of 1 and 0.1 does.
INLINE number real_floor_quotient(number x, number y) {
  if (y == 0) return x / y;
  const number rest = fmod(x, y);
  const number nearly = (x - rest) / y - (rest != 0 && (rest < 0) != (y < 0) ? 1 : 0);
  const number below = floor(nearly);
  const number rounded = nearly - below > 0.5f ? below + 1 : below;
  const number quotient = nearly == 0 ? copysign(nearly, x / y) : rounded;
  return unless_nan(x, unless_nan(y, quotient));
}

// The quotient is corrected by its remainder. So the mean of equal numbers is exact, and their variance is 0.
INLINE number mean_of(Sum sum, number count) {
  const number rough = sum_value(sum) / count;
  const number correction = (fma(-rough, count, sum.value) + sum.error) / count;
  return fabs(correction) < HIGHEST ? rough + correction : rough;
}

// A sum of squares that neither overflows nor underflows. A number that is very small or very large is scaled before it
// is squared. Its level is 0 if it was scaled up, 1 if it was not scaled, and 2 if it was scaled down. A sum has the
// level of its largest term.
typedef struct { Sum sum; number level; } ScaledSquares;

#define GPUSHIM_SCALE_UP BY_SIZE(0x1p93f, 0x1p600)
#define GPUSHIM_SCALE_DOWN BY_SIZE(0x1p-93f, 0x1p-600)

INLINE number level_of(number x) {
  if (fabs(x) >= BY_SIZE(0x1p42f, 0x1p300)) return 2;
  return fabs(x) >= BY_SIZE(0x1p-51f, 0x1p-300) ? 1 : 0;
}

INLINE number scale_of_level(number level) {
  if (level == 0) return GPUSHIM_SCALE_UP;
  return level == 1 ? 1 : GPUSHIM_SCALE_DOWN;
}

INLINE ScaledSquares square_of(number x) {
  const number level = level_of(x);
  const number scaled = x * scale_of_level(level);
  const ScaledSquares squares = {sum_of(scaled * scaled), level};
  return squares;
}

// The sum at its own level or a higher one. Two levels up, it is too small to matter.
INLINE Sum rescaled(ScaledSquares squares, number level) {
  const number scale_to_higher = level == squares.level + 1 ? GPUSHIM_SCALE_DOWN : 0;
  const number scale = level == squares.level ? 1 : scale_to_higher;
  const Sum sum = {squares.sum.value * scale * scale, squares.sum.error * scale * scale};
  return sum;
}

INLINE ScaledSquares add_squares(ScaledSquares a, ScaledSquares b) {
  const number level = a.level > b.level ? a.level : b.level;
  const ScaledSquares squares = {add_sums(rescaled(a, level), rescaled(b, level)), level};
  return squares;
}

// The scale of the opposite level undoes that of the sum's own.
INLINE number norm_of(ScaledSquares squares) {
  return sqrt(sum_value(squares.sum)) * scale_of_level(2 - squares.level);
}
#endif
