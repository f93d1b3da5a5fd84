// Reads just enough of a kernel's parameter list to show the values of its arguments. The list may be in OpenCL C, in
// PTX, or from a demangled C++ name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shim::forward {

struct KernelParameter {
  enum class Kind : uint8_t { unknown, pointer, signed_number, unsigned_number, real };

  // The size of a value of this type, or 0 if that is not known.
  size_t size() const { return lane_size * lanes; }

  std::string name{};  // empty if it is not known
  Kind kind = Kind::unknown;
  size_t lane_size = 0, lanes = 1;
};

// `list` is the text between the parentheses. With `has_names`, each declaration ends in the parameter's name.
std::vector<KernelParameter> parse_kernel_parameters(std::string_view list, bool has_names);

// The text between the parentheses that open at or after `from`, or "".
std::string_view parenthesised_text(std::string_view text, size_t from);

// Appends text such as "a=2.5". `size` is what the driver takes for this parameter, or 0 if that is not known. If the
// type is unknown or does not have that size, a small value is shown as its bits, and a large one as its size.
void append_kernel_argument(std::string& text, const KernelParameter& parameter, const void* value, size_t size);

}  // namespace shim::forward
