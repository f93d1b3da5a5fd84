// The parameters of CUDA C++ kernels, as the source declares them. PTX by itself has only their sizes.
#pragma once

#include "kernels/signature.hpp"

namespace shim::cuda {

// The signature of each kernel in PTX that was compiled with -G. Fails with unsupported.
std::vector<Signature> declared_signatures(std::string_view debug_ptx);

}  // namespace shim::cuda
