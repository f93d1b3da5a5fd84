// The last stages for the host, which turn the optimised work-item functions into machine code.
#pragma once

#include <string>

#include "kernels/cross/clang_runner.hpp"
#include "kernels/cross/ir/module.hpp"
#include "kernels/cross/kernel_metadata.hpp"

namespace shim::cross {

// The flags of the last run of clang. The work-item loop is marked as parallel. With interleaved accesses enabled, LLVM
// would then group strided accesses across other accesses of the same work-item, and so reorder them.
inline constexpr const char* kHostCodeFlags =
    "-c -O3 -ffp-contract=on -fstack-usage -mllvm -enable-interleaved-mem-accesses=false";

// Returns a relocatable ELF object for the runner's target, and records in `kernels` what a launch must know of it.
std::string generate_host_code(const ClangRunner& clang, ir::Module module, KernelInfos& kernels);

}  // namespace shim::cross
