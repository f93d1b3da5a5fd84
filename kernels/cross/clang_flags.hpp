// The flags that the cross-compiler gives to clang: those for the language, for each target, and from the user.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/cross/compiled.hpp"
#include "kernels/source/build_options.hpp"

namespace shim::cross {

using Flags = std::vector<std::string>;

// Splits at spaces, so the text must not hold a path.
Flags split_flags(std::string_view text);
Flags operator+(Flags first, const Flags& second);

// These compile OpenCL C 1.2 to LLVM IR. They are the same for every target, so that a kernel means the same on each.
Flags front_end_flags();

// These keep as warnings the mistakes that OpenCL drivers only warn about. Clang 15 to 22 made them errors one by one.
Flags lenient_warning_flags();

Flags target_flags(Target target);

// What a build's maths mode and OpenCL flags ask of the cross-compiler.
struct UserFlags {
  // Fails with unsupported for a flag that OpenCL does not define, and with invalid_argument.
  explicit UserFlags(const BuildOptions& options);

  Flags front_end;             // to pass on to clang
  int language_version = 120;  // as __OPENCL_C_VERSION__ gives it
  bool correctly_rounded_divide_sqrt = false;
  bool hides_warnings = false;
};

}  // namespace shim::cross
