// Builds programs for a CUDA device.
#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

// For any kind of code that the backend takes.
std::unique_ptr<backend::Program> build_program(const Context& context, const backend::DeviceInfo& device,
                                                const std::shared_ptr<const Code>& code, const BuildOptions& options);

// What build_program() calls for a bundle. It is in bundle_program.cpp.
std::unique_ptr<backend::Program> build_bundle(const Context& context, const backend::DeviceInfo& device,
                                               const std::shared_ptr<const Code>& code, const BuildOptions& options);

// For OpenCL C, which may be a bundle's. It is in opencl_c_program.cpp.
std::unique_ptr<backend::Program> build_opencl_c(const Context& context, const backend::DeviceInfo& device,
                                                 const Code& code, const BuildOptions& options);

}  // namespace shim::cuda
