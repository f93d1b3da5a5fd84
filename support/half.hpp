// IEEE 754's 16-bit floats.
#pragma once

#include <cstdint>

namespace shim {

// From this magnitude on, a value rounds to infinity.
inline constexpr double kHalfOverflow = 65520;

// Rounds to the nearest, and a tie to even.
uint32_t half_bits(double value);
float half_value(uint32_t bits);

}  // namespace shim
