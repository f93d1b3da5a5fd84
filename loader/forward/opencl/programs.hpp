// Remembers a program's OpenCL source, its kernels, and the arguments that have been set on them.
#pragma once

#include <string>

#include "loader/forward/opencl/router.hpp"

namespace shim::forward::opencl {

// What a cl_program was made from.
struct ProgramCode {
  static ProgramCode from_source(cl_uint count, const char** strings, const size_t* lengths);
  static ProgramCode from_binary(const void* bytes, size_t size, const char* extension);

  std::string bytes{};
  const char* extension = "";  // empty if the code is not known, or the trace has no use for it
};

void remember_program(cl_program program, ProgramCode code);
void save_program(cl_program program, const char* options);
// The logs of all its devices on which a build has failed.
std::string log_of_failed_build(const Target& cl, cl_program program);

void remember_kernel(const Target& cl, cl_kernel kernel);
void remember_clone(cl_kernel clone, cl_kernel original);
// `value` is null for local memory. Returns the argument as text, such as "a=2.5".
std::string remember_argument(cl_kernel kernel, cl_uint index, const void* value, size_t size);

struct KernelLaunch {
  std::string name;
  std::string arguments;  // such as "a=2.5, x=0x55d0c0a0"; empty unless the trace shows arguments
};

// The driver is asked about the handle only if `is_valid` is true.
KernelLaunch describe_launch(const Target& cl, cl_kernel kernel, bool is_valid);

}  // namespace shim::forward::opencl
