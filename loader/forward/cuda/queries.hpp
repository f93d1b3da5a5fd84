// The driver functions that the trace itself calls. Those calls are not traced.
#pragma once

#include "loader/cuda/types.hpp"

// Each row is X(name, parameters). Enumerations are passed as int, and a CUkernel as a CUfunction.
// clang-format off
#define GPUSHIM_CUDA_QUERIES(X) \
  X(cuDriverGetVersion, (int*)) \
  X(cuCtxGetCurrent, (CUcontext*)) \
  X(cuCtxSetCurrent, (CUcontext)) \
  X(cuCtxGetDevice, (CUdevice*)) \
  X(cuDevicePrimaryCtxGetState, (CUdevice, unsigned*, int*)) \
  X(cuPointerGetAttribute, (void*, int, CUdeviceptr)) \
  X(cuStreamIsCapturing, (CUstream, int*)) \
  X(cuThreadExchangeStreamCaptureMode, (int*)) \
  X(cuEventCreate, (CUevent*, unsigned)) \
  X(cuEventRecord, (CUevent, CUstream)) \
  X(cuEventQuery, (CUevent)) \
  X(cuEventElapsedTime, (float*, CUevent, CUevent)) \
  X(cuModuleLoadDataEx, (CUmodule*, const void*, unsigned, int*, void**)) \
  X(cuModuleUnload, (CUmodule)) \
  X(cuFuncGetName, (const char**, CUfunction)) \
  X(cuKernelGetName, (const char**, CUfunction)) \
  X(cuFuncGetParamInfo, (CUfunction, size_t, size_t*, size_t*)) \
  X(cuKernelGetParamInfo, (CUfunction, size_t, size_t*, size_t*))
// clang-format on

namespace shim::forward::cuda {

using shim::cuda::CUcontext, shim::cuda::CUdevice, shim::cuda::CUdeviceptr, shim::cuda::CUevent, shim::cuda::CUfunction,
    shim::cuda::CUmodule, shim::cuda::CUstream, shim::cuda::kPerThreadStream;

inline constexpr int kSuccess = shim::cuda::CUDA_SUCCESS;

// A function that the driver may lack.
template <class Signature>
struct Query;

template <class... Parameters>
struct Query<int(Parameters...)> {
  explicit operator bool() const { return address != nullptr; }
  int operator()(Parameters... arguments) const {
    if (address == nullptr) return shim::cuda::CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
    return reinterpret_cast<int (*)(Parameters...)>(address)(arguments...);
  }

  void* address = nullptr;
};

struct Queries {
  // A process has one CUDA driver, which the first call finds. `called` is a function that the program has just called.
  static const Queries& of_driver(const void* called);

#define GPUSHIM_DECLARE_QUERY(name, parameters) Query<int parameters> name;
  GPUSHIM_CUDA_QUERIES(GPUSHIM_DECLARE_QUERY)
#undef GPUSHIM_DECLARE_QUERY

  int driver_version = 0;
};

}  // namespace shim::forward::cuda
