// What is known of a kernel's parameters.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace shim {

using Size3 = std::array<uint64_t, 3>;

// The values are those of gpushim_type.
// clang-format off
enum class Type : int32_t {
  unknown, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, bytes, buffer, local, native, any_integer, any_real,
  boolean
};
// clang-format on

constexpr bool is_signed(Type type) { return type >= Type::i8 && type <= Type::i64; }
constexpr bool is_integer(Type type) { return type >= Type::i8 && type <= Type::u64; }
constexpr bool is_real(Type type) { return type >= Type::f16 && type <= Type::f64; }
constexpr bool is_number(Type type) { return type >= Type::i8 && type <= Type::f64; }

// Of a number or a boolean; 0 for any other type.
constexpr uint64_t size_of(Type type) {
  if (type == Type::boolean) return 1;
  if (is_integer(type)) return uint64_t{1} << ((int(type) - int(Type::i8)) % 4);
  return is_real(type) ? uint64_t{2} << (int(type) - int(Type::f16)) : 0;
}

// Such as "f32".
const char* name_of(Type type);

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

struct Parameter {
  std::string name;
  std::string type_name;
  Type type = Type::unknown;
  Type element = Type::unknown;
  uint64_t width = 1;  // of the vector that it is or points to
  uint64_t size = 0;
  uint64_t alignment = 1;
  uint64_t offset = 0;
  uint64_t pointee_alignment = 1;
  bool read_only = false;
  bool constant = false;  // it points to constant memory
  bool machine = false;   // it is known from compiled code, which has no signs, and whose pointers are 64-bit integers
};

struct Signature {
  // Gives each parameter the next offset that its alignment allows.
  void lay_out();

  std::string symbol;
  std::string name;
  bool known = true;  // whether `parameters` is the whole list
  std::vector<Parameter> parameters;
  Size3 required_local{};
};

// "blas::scale<float>" for the mangled name of such a function or variable, and any other symbol as it is.
std::string cxx_name(const std::string& symbol);

// A form in which two spellings of one C++ name are equal.
std::string without_spaces(std::string name);

}  // namespace shim
