// Where the CUDA and host backends get their code for OpenCL C: a bundle, the cache or the cross-compiler.
#pragma once

#include <span>

#include "kernels/cross/compiled.hpp"
#include "kernels/source/source.hpp"

namespace shim {

// Like cross::compile(), but looks in the cache first and stores the result there.
cross::Compiled cross_compile(const Source& source, const BuildOptions& options, cross::Target target);

// `code` is OpenCL C or a bundle, and `targets` are those that the device can run, best first. Fails with
// build_failed, or with unsupported where another device might succeed.
cross::Compiled cross_compiled_code(const Code& code, const BuildOptions& options,
                                    std::span<const cross::Target> targets);

// Whether no kernel has a refusal.
bool can_run_all(const std::vector<cross::Kernel>& kernels);
// Fails with unsupported, and the reason, if the kernel has one.
void require_runnable(const cross::Kernel& kernel);

}  // namespace shim
