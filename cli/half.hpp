// Converts to and from IEEE 754 binary16, which has a sign, 5 bits of exponent and 10 of fraction.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace gpushim::cli {

// From this magnitude on, a value rounds to infinity.
constexpr double kHalfOverflow = 65520;

// A float holds every half exactly.
inline float half_to_float(uint16_t bits) {
  const int exponent = (bits >> 10) & 31, fraction = bits & 1023;
  float value = exponent == 0 ? std::ldexp(float(fraction), -24) : std::ldexp(float(fraction + 1024), exponent - 25);
  if (exponent == 31) value = fraction == 0 ? INFINITY : NAN;
  return (bits >> 15) != 0 ? -value : value;
}

// A tie rounds to even.
inline uint16_t nearest_half(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::abs(value);
  if (std::isnan(value)) return uint16_t(sign | 0x7e00);
  if (magnitude >= kHalfOverflow) return uint16_t(sign | 0x7c00);
  const int exponent = std::ilogb(std::max(magnitude, 0x1p-14));
  // The significand's leading 1 adds to the exponent's field. So does a carry from rounding up.
  const int significand = int(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return uint16_t(sign | (((exponent + 14) << 10) + significand));
}

}  // namespace gpushim::cli
