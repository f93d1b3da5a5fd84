#include "support/half.hpp"

#include <algorithm>
#include <cmath>

namespace shim {

uint32_t half_bits(double value) {
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  if (!(std::abs(value) < kHalfOverflow)) return sign | (std::isnan(value) ? 0x7E00 : 0x7C00);
  const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
  return sign |
         ((uint32_t(exponent + 14) << 10) + uint32_t(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent))));
}

float half_value(uint32_t bits) {
  const int exponent = int(bits >> 10 & 31), fraction = int(bits & 1023);
  const float magnitude =
      exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                     : std::ldexp(float(exponent != 0 ? fraction + 1024 : fraction), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace shim
