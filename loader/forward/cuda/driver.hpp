// The real libcuda, to which the exported CUDA functions forward their calls.
#pragma once

#include "loader/cuda/driver.hpp"
#include "loader/forward/function_table.hpp"
#include "loader/library.hpp"

namespace shim::forward::cuda {

// These two are generated from cuda.h.
extern const FunctionTable kFunctions;
// Returns null for an unknown status.
const char* official_status_name(int status);

// Unlike shim::cuda::driver(), this leaves cuInit to the program, which may first fork or set CUDA_VISIBLE_DEVICES.
struct Driver {
  // Returns null if the driver lacks the function. With no driver at all, a few functions have fallbacks.
  void* address(const char* name) const;

  loader::Library library;
  loader::Report report;
};

// The first call searches for libcuda.
const Driver& driver();

// Where an exported function sends a call that comes from `caller`.
Callee linked_callee(Function& function, const void* caller) noexcept;

int status_of_missing_function() noexcept;

}  // namespace shim::forward::cuda
