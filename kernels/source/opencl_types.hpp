// Describes the parameters of OpenCL C kernels, from the type names that a compiler reports.
#pragma once

#include <optional>
#include <string>

#include "kernels/signature.hpp"

namespace shim::opencl_types {

// A parameter's address space. The numbers are those of clang's kernel_arg_addr_space metadata.
enum class Space { by_value = 0, global = 1, constant = 2, local = 3 };

struct Declaration {
  std::string name;
  std::string type;  // such as "float4*", "real" or "struct Tone": no qualifiers, and typedefs not resolved
  Space space = Space::by_value;
  bool is_const = false;
  ImageAccess image_access = ImageAccess::none;  // none unless it is an image
};

// A type with its typedefs resolved. A vector has a width above 1, and a struct's element is Type::unknown.
struct TypeLayout {
  Type element = Type::unknown;
  uint64_t width = 1;
  uint64_t size = 0;
  uint64_t alignment = 1;
};

// The layout of a built-in scalar or vector type, such as "uint4". Nothing for any other name.
std::optional<TypeLayout> built_in(std::string_view name);

// The type that the parameter is or points to, if only the compiler can say what that is. Otherwise "".
std::string unresolved_type(const Declaration& declaration);

// `resolved` is the layout of unresolved_type(), if there is such a type and its layout is known.
Parameter describe(const Declaration& declaration, const TypeLayout& resolved);

}  // namespace shim::opencl_types
