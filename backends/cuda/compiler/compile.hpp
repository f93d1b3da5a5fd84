// Chooses the NVRTC and the targets with which CUDA C++ is compiled: for a card that is here, or for a bundle.
#pragma once

#include "backends/cuda/context.hpp"
#include "kernels/bundle/pack.hpp"

namespace shim::cuda {

// How the search for NVRTC went. With `may_open_driver`, the search asks the CUDA driver which versions would suit.
const loader::Report& compiler_report(bool may_open_driver);

// Fails with unsupported if there is no NVRTC that can compile for the device, and with build_failed.
Image compile_for_device(const Context& context, const Source& source, const BuildOptions& options);

// It is a CudaCompiler, and opens no driver.
std::vector<Image> compile_for_bundle(const Source& source, const BuildOptions& options, const CudaTargets& targets);

}  // namespace shim::cuda
