// Remembers the names and parameters of a program's CUDA kernels.
#pragma once

#include "loader/forward/cuda/queries.hpp"
#include "loader/forward/kernel_parameters.hpp"

namespace shim::forward::cuda {

struct Kernel {
  struct Parameter : KernelParameter {
    size_t offset = 0, driver_size = 0;  // as the driver reports them; the size is 0 if it does not
  };

  // Appends text such as ", arguments=(2.5, 0x7f3a00000000, 1000)". The last two are as for cuLaunchKernel.
  void append_arguments(std::string& text, void** pointers, void** extra) const;

  std::string name;             // demangled
  bool has_plain_name = false;  // as for trace::is_plain_text(), which is slow for a long name
  std::vector<Parameter> parameters;
};

// A program is a CUmodule or a CUlibrary, and a kernel's handle is a CUfunction or a CUkernel.
void remember_ptx(const void* program, std::string_view text);
void remember_kernel(const void* handle, const void* program, const char* symbol);
void remember_same_kernel(const void* handle, const void* original);
void forget_program(const void* program);

// The driver is asked about the handle only if `is_valid` is true, because a bad handle can crash it. Null if nothing
// is known. The result is never freed.
const Kernel* describe_kernel(const Queries& cu, CUfunction handle, bool is_valid);

}  // namespace shim::forward::cuda
