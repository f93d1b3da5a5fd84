// A half has 1 sign bit, 5 exponent bits with a bias of 15, and 10 fraction bits. Without F16C, a kernel on the host
// calls these functions for each operation on half, so they avoid the maths library.
#include "support/half.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace shim {
namespace {

constexpr uint32_t kHalfSignBit = 0x8000, kHalfInfinityBits = 0x7C00, kHalfNanBits = 0x7E00;
constexpr int kHalfFractionBits = 10, kHalfExponentBias = 15;
constexpr int kHalfMinExponent = 1 - kHalfExponentBias;  // of normal numbers, and subnormal ones share it
constexpr int kDoubleFractionBits = 52, kDoubleExponentBias = 1023;

double power_of_2(int exponent) {
  return std::bit_cast<double>(uint64_t(exponent + kDoubleExponentBias) << kDoubleFractionBits);
}

float half_magnitude(int exponent_field, int fraction) {
  if (exponent_field == 31) return fraction != 0 ? NAN : INFINITY;
  const bool is_normal = exponent_field != 0;
  const int significand = is_normal ? fraction + (1 << kHalfFractionBits) : fraction;
  const int exponent = std::max(exponent_field - kHalfExponentBias, kHalfMinExponent);
  return float(significand * power_of_2(exponent - kHalfFractionBits));
}

}  // namespace

uint32_t half_bits(double value) {
  const uint32_t sign = std::signbit(value) ? kHalfSignBit : 0;
  const double magnitude = std::abs(value);
  if (!(magnitude < kHalfOverflow)) return sign | (std::isnan(value) ? kHalfNanBits : kHalfInfinityBits);
  const int exponent_field = int(std::bit_cast<uint64_t>(magnitude) >> kDoubleFractionBits);
  const int exponent = std::max(exponent_field - kDoubleExponentBias, kHalfMinExponent);
  // The last place of this sum is that of the half, so the addition rounds, and leaves the significand in the low bits.
  const double sum = magnitude + power_of_2(exponent - kHalfFractionBits + kDoubleFractionBits);
  const auto significand = uint32_t(std::bit_cast<uint64_t>(sum));
  // The significand is added, not ORed. Its leading 1 completes the exponent field, as does a carry from rounding up.
  return sign | ((uint32_t(exponent - kHalfMinExponent) << kHalfFractionBits) + significand);
}

float half_value(uint32_t bits) {
  const float magnitude = half_magnitude(int(bits >> kHalfFractionBits & 31), int(bits & 1023));
  return std::copysign(magnitude, (bits & kHalfSignBit) != 0 ? -1.0F : 1.0F);
}

}  // namespace shim
