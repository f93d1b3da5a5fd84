// Turns a C++ symbol back into the name in the source.
#pragma once

#include <optional>
#include <string>

namespace shim {

struct Demangled {
  std::string name;                       // such as "blas::scale<float>"
  std::optional<std::string> parameters;  // such as "float, float*"; nothing unless it is a mangled function
};

// A symbol that is not mangled is its own name.
Demangled demangle(const std::string& symbol);

inline std::string demangled_name(const std::string& symbol) { return demangle(symbol).name; }

}  // namespace shim
