// Compiles code for each variant and target, and makes a bundle of the results.
#pragma once

#include <span>

#include "kernels/cuda/image.hpp"
#include "kernels/cuda/target.hpp"
#include "kernels/source/source.hpp"

namespace shim {

// What CUDA C++ is compiled for. If both are empty, it is every generation of cards that the code compiles for.
struct CudaTargets {
  std::vector<cuda::Target> named;
  bool has_oldest = false;  // the oldest generation that the code compiles for
};

// NVRTC is a driver's library, which only a backend may call.
using CudaCompiler = std::vector<cuda::Image> (*)(const Source&, const BuildOptions&, const CudaTargets&);

// `files` has at most one of OpenCL C, and any number of CUDA's kinds. `targets` is a comma-separated list of names, or
// empty for all of them. `files` and `variants` must not be empty.
Code pack(std::span<const Code* const> files, std::span<const BuildOptions> variants, std::string_view targets,
          CudaCompiler compile_cuda);

}  // namespace shim
