// Programs and their kernels.
#pragma once

#include "backends/opencl/context.hpp"

namespace shim::opencl {

std::unique_ptr<backend::Program> build_program(const Context& context, const Code& code, const BuildOptions& options);

}  // namespace shim::opencl
