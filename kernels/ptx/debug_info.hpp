// Reads the DWARF debugging information that a compiler puts into PTX when it is given -G.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace shim::ptx {

// A function, a parameter or a type, with the few attributes that describe a signature.
struct DebugEntry {
  // The values are DWARF's DW_TAG_ constants.
  enum class Tag : uint64_t {
    array = 0x01,
    enumeration = 0x04,
    parameter = 0x05,
    pointer = 0x0f,
    reference = 0x10,
    function_type = 0x15,
    type_alias = 0x16,
    base_type = 0x24,
    const_type = 0x26,
    function = 0x2e,
    volatile_type = 0x35,
    restrict_type = 0x37,
  };
  // DWARF's DW_ATE_ constants. The rest are unsigned.
  enum class Encoding : uint64_t { real = 4, signed_integer = 5, signed_char = 6 };

  Tag tag{};
  Encoding encoding{};
  std::string name;
  std::string symbol;
  uint64_t size = 0;
  uint64_t count = 0;  // of an array's elements; it is in the array's child
  uint64_t type = 0;   // the entry that this one is of, points to or renames; 0 for none
  std::vector<uint64_t> children;
};

// By their offsets, which is how they refer to each other.
using DebugEntries = std::map<uint64_t, DebugEntry>;

// Fails with unsupported if there is no such information, or if it is in a form that this does not read.
DebugEntries read_debug_info(std::string_view ptx);

}  // namespace shim::ptx
