// The types of kernel parameters, launch arguments and array elements. Use the predicates here to ask what a type is:
// the enumeration's order means nothing, and a new type goes at its end.
#pragma once

#include <cstdint>

#include "support/enum_set.hpp"

namespace shim {

// The values are those of gpushim_type. Bundles store them.
// clang-format off
enum class Type : int32_t {
  unknown, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, bytes, buffer, local, native, any_integer, any_real,
  boolean, address, image, sampler
};
// clang-format on

using TypeSet = EnumSet<Type>;

inline constexpr TypeSet kSignedTypes{Type::i8, Type::i16, Type::i32, Type::i64};
inline constexpr TypeSet kUnsignedTypes{Type::u8, Type::u16, Type::u32, Type::u64};
inline constexpr TypeSet kRealTypes{Type::f16, Type::f32, Type::f64};
inline constexpr TypeSet kNumberTypes = kSignedTypes | kUnsignedTypes | kRealTypes;
// What a kernel's signature can say of a parameter.
inline constexpr TypeSet kParameterTypes =
    kNumberTypes | TypeSet{Type::unknown, Type::bytes, Type::buffer, Type::local, Type::native};
// What only an argument or an element can be, besides the untyped numbers.
inline constexpr TypeSet kOtherArgumentTypes{Type::boolean, Type::address, Type::image, Type::sampler};
// A host language's plain numbers, which take the type of the parameter or array that they meet.
inline constexpr TypeSet kUntypedNumbers{Type::any_integer, Type::any_real};

constexpr bool is_signed(Type type) { return kSignedTypes.contains(type); }
constexpr bool is_integer(Type type) { return (kSignedTypes | kUnsignedTypes).contains(type); }
constexpr bool is_real(Type type) { return kRealTypes.contains(type); }
constexpr bool is_number(Type type) { return kNumberTypes.contains(type); }
constexpr bool is_untyped_number(Type type) { return kUntypedNumbers.contains(type); }
constexpr bool is_parameter_type(Type type) { return kParameterTypes.contains(type); }
// Whether a parameter of this type gets a copy of the argument's bytes. One of unknown type does.
constexpr bool is_passed_by_value(Type type) { return is_number(type) || type == Type::bytes || type == Type::unknown; }
// False for a number from the C API or a file that is not a Type.
constexpr bool is_valid(Type type) {
  return is_parameter_type(type) || is_untyped_number(type) || kOtherArgumentTypes.contains(type);
}

// The bytes of a number or a boolean; 0 for any other type.
constexpr uint64_t size_of(Type type) {
  if (TypeSet{Type::i32, Type::u32, Type::f32}.contains(type)) return 4;
  if (TypeSet{Type::i64, Type::u64, Type::f64}.contains(type)) return 8;
  if (TypeSet{Type::i16, Type::u16, Type::f16}.contains(type)) return 2;
  return TypeSet{Type::i8, Type::u8, Type::boolean}.contains(type) ? 1 : 0;
}

// Such as "f32".
const char* name_of(Type type);

}  // namespace shim
