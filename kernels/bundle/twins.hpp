// Twins are a CUDA kernel and an OpenCL C kernel of the same name in one bundle. One launch must serve both.
#pragma once

#include "kernels/signature.hpp"

namespace shim {

// The OpenCL C twin of a CUDA kernel, or null.
const Signature* find_twin(const std::vector<Signature>& opencl_kernels, const Signature& cuda_kernel);

// How the two differ, or "" if one launch serves both. The CUDA kernel leaves out the `local` parameters. Only what
// both sides know is compared: PTX has no element types, and a cubin has only sizes.
std::string twin_difference(const Signature& opencl, const Signature& cuda);

// What a launch of the CUDA kernel is checked against: the OpenCL C signature, with the needs of both.
Signature twin_signature(const Signature& opencl, const Signature& cuda);

}  // namespace shim
