// Takes the host functions out of CUDA C++. A .cu file often has some beside its kernels, and NVRTC refuses them.
#pragma once

#include "kernels/source/source.hpp"

namespace shim::cuda {

// Blanks out each function at namespace scope that is surely not device code, in the text and in its headers. Line
// numbers and preprocessor directives stay as they are.
Source without_host_functions(Source source);

}  // namespace shim::cuda
