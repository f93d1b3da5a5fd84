// The last stages for the host, which turn the optimised work-item functions into machine code.
#pragma once

#include <string>

#include "kernels/cross/clang_runner.hpp"
#include "kernels/cross/ir/module.hpp"
#include "kernels/cross/kernel_metadata.hpp"

namespace shim::cross {

// Returns a relocatable ELF object for the runner's target, and records in `kernels` what a launch must know of it.
std::string generate_host_code(const ClangRunner& clang, ir::Module module, KernelInfos& kernels);

}  // namespace shim::cross
