// A set of an enumeration's values, so that code can ask what a value is without relying on their order.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace shim {

// Members must have values from 0 to 31. contains() takes any value, such as one that came through the C API.
template <class Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  // With constexpr, GCC runs this loop on every call of a predicate such as size_of().
  consteval EnumSet(std::initializer_list<Enum> members) {
    for (const Enum member : members) insert(member);
  }

  constexpr void insert(Enum member) { bits_ |= uint32_t{1} << uint32_t(member); }
  constexpr bool contains(Enum value) const { return uint32_t(value) < 32 && (bits_ >> uint32_t(value) & 1) != 0; }

  friend constexpr EnumSet operator|(EnumSet first, EnumSet second) {
    first.bits_ |= second.bits_;
    return first;
  }

 private:
  uint32_t bits_ = 0;
};

}  // namespace shim
