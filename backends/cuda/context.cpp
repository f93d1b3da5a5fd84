// Turns the driver's statuses into errors, and retains the primary context.
#include "backends/cuda/context.hpp"

namespace shim::cuda {
namespace {

// After a sticky error, every call in the context fails.
bool is_sticky(CUresult status) {
  // cuda.h numbers a kernel's faults consecutively, from 714 to 719.
  if (status >= CUDA_ERROR_HARDWARE_STACK_ERROR && status <= CUDA_ERROR_LAUNCH_FAILED) return true;
  switch (status) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE: return true;
    default: return false;
  }
}

}  // namespace

Error error_of(const Driver& cu, CUresult status, std::string_view call) {
  const char* meaning = nullptr;
  if (cu.cuGetErrorString) cu.cuGetErrorString(status, &meaning);
  std::string message = format("{} gave {} ({})", call, status_name(status), status);
  if (meaning != nullptr) message += format(": {}", meaning);

  Status kind = Status::driver_error;
  if (is_sticky(status)) {
    kind = Status::device_lost;
  } else if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    kind = Status::out_of_memory;
  } else if (status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
    kind = Status::limit_exceeded;
    message += "; try a smaller local size, and check the arguments' sizes";
  } else if (status == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    message += "; another library in this process has reset the device";
  } else if (status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) {
    kind = Status::unsupported;
    message += "; the default stream cannot be used while a blocking stream is being captured: use the captured stream";
  } else if (status == CUDA_ERROR_DEVICE_UNAVAILABLE) {
    message += "; see whether another process holds the GPU in exclusive mode";
  }
  return {kind, message, status};
}

void Context::fail_for_missing(const loader::Entry& function) const {
  fail(Status::unsupported, "this needs {}, which the driver (CUDA {}) lacks: update the driver", function.symbol(),
       version_text(cu.version));
}

CUcontext Context::retain() const {
  const std::lock_guard lock(mutex_);
  const RelaxedCaptureMode relaxed(cu);
  CUcontext context = primary_;
  if (context == nullptr) call(cu.cuDevicePrimaryCtxRetain, &context, device);
  primary_ = context;
  return context;
}

}  // namespace shim::cuda
