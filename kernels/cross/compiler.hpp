// Compiles OpenCL C to PTX or to host machine code, with libclc and with clang as a child process.
// docs/internals/cross-compiler.md describes the stages.
#pragma once

#include "kernels/cross/compiled.hpp"
#include "kernels/source/source.hpp"

namespace shim::cross {

// A text for cache keys, which changes whenever clang, libclc or gpushim's own part of the compiler does. If there is
// no compiler, it fails with unsupported and says what to install.
std::string compiler_identity();

// Whether the PTX can run a launch that is cut into several grids. That adds a few instructions to a kernel that asks
// about its work-groups along y or z.
enum class Slices { allowed, never };

// Fails with build_failed, or with unsupported if there is no compiler or the code needs an OpenCL driver.
Compiled compile(const Source& source, const BuildOptions& options, Target target, Slices slices = Slices::allowed);

// A sentence with the name of a kernel that has a refusal, and the reason.
std::string describe_refusal(const Kernel& kernel);

}  // namespace shim::cross
