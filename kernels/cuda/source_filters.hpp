// Blanks out parts of CUDA C++, in its text and in its headers. Line numbers and preprocessor directives stay.
#pragma once

#include "kernels/source/source.hpp"

namespace shim::cuda {

// A .cu file often has host code beside its kernels, which NVRTC refuses. This leaves out host functions, the host's
// well-known headers, and the types and variables that neither device code nor one of `expressions` mentions. It
// changes nothing if there is no such function or header. `available` has the standard headers that there are, by name.
Source without_host_code(Source source, const std::vector<std::string>& expressions,
                         const std::map<std::string, std::string>& available);

// With the kernels' bodies empty, unless a macro defines them. That is enough to learn their parameters.
Source without_kernel_bodies(Source source);

}  // namespace shim::cuda
