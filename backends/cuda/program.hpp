// Programs and their kernels.
#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

std::unique_ptr<backend::Program> build_program(const Context& context, const backend::DeviceInfo& device,
                                                const std::shared_ptr<const Code>& code, const BuildOptions& options);

// The same for OpenCL C or a bundle.
std::unique_ptr<backend::Program> build_opencl_c(const Context& context, const backend::DeviceInfo& device,
                                                 const Code& code, const BuildOptions& options);

}  // namespace shim::cuda
