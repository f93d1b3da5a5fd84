// The first stage, in which clang turns OpenCL C into unoptimised IR, with the built-in functions linked in.
#pragma once

#include <string>

#include "kernels/cross/clang_runner.hpp"
#include "kernels/cross/ir/module.hpp"
#include "kernels/cross/libraries.hpp"

namespace shim::cross {

struct FrontEndOutput {
  ir::Module module;
  Features features;  // those that the source compiled with
  std::string log;    // its warnings
};

// Fails with build_failed and clang's messages.
FrontEndOutput run_front_end(const ClangRunner& clang, const Source& source, const UserFlags& user_flags);

}  // namespace shim::cross
