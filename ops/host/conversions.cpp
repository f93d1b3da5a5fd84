#include "ops/host/conversions.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "support/half.hpp"

namespace shim::ops::host {
namespace {

// The two types that C++ has no number for. A kernel may leave any byte in a bool, and all but 0 are true.
enum class Half : uint16_t {};
enum class Truth : uint8_t {};

template <class Visit>
auto with_element(Type type, const Visit& visit) {
  switch (type) {
    case Type::i8: return visit(int8_t{});
    case Type::i16: return visit(int16_t{});
    case Type::i32: return visit(int32_t{});
    case Type::i64: return visit(int64_t{});
    case Type::u8: return visit(uint8_t{});
    case Type::u16: return visit(uint16_t{});
    case Type::u32: return visit(uint32_t{});
    case Type::u64: return visit(uint64_t{});
    case Type::f16: return visit(Half{});
    case Type::f32: return visit(float{});
    case Type::f64: return visit(double{});
    default: return visit(Truth{});
  }
}

template <class To, class From>
To cast(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, Half>) {
    return cast<To>(half_value(uint32_t(value)));
  } else if constexpr (std::is_same_v<From, Truth>) {
    return cast<To>(int32_t(value != Truth{}));
  } else if constexpr (std::is_same_v<To, Half>) {
    return Half(half_bits(double(value)));
  } else if constexpr (std::is_same_v<To, Truth>) {
    return Truth(value != 0);
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    constexpr To kHighest = std::numeric_limits<To>::max(), kLowest = std::numeric_limits<To>::min();
    if (std::isnan(value)) return 0;
    return value >= From(kHighest) ? kHighest : value <= From(kLowest) ? kLowest : To(value);
  } else {
    return To(value);  // NOLINT(bugprone-signed-char-misuse): it is a number
  }
}

// The bytes are copied, since a conversion in place writes another type than it reads.
template <class To, class From>
void convert_each(void* to, const void* from, uint64_t count) {
#pragma omp simd
  for (uint64_t at = 0; at < count; ++at) {
    From value;
    std::memcpy(&value, static_cast<const char*>(from) + at * sizeof(From), sizeof value);
    const To result = cast<To>(value);
    std::memcpy(static_cast<char*>(to) + at * sizeof(To), &result, sizeof result);
  }
}

}  // namespace

Conversion conversion(Type to, Type from) {
  return with_element(to, [&]<class To>(To) {
    return with_element(from, []<class From>(From) -> Conversion { return convert_each<To, From>; });
  });
}

}  // namespace shim::ops::host
