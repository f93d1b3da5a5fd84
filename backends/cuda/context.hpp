// A device's primary context, and driver calls that throw if they fail.
#pragma once

#include <atomic>
#include <mutex>

#include "loader/cuda/capture_mode.hpp"
#include "loader/cuda/driver.hpp"
#include "support/error.hpp"

namespace shim::cuda {

// The error for a status. `call` names the function that returned it.
Error error_of(const Driver& cu, CUresult status, std::string_view call);

class Context {
 public:
  Context(const Driver& cu, CUdevice device) : cu(cu), device(device) {}

  // The primary context is retained on first use, which takes over 100 ms. It is never released, because the last
  // release would reset the device.
  CUcontext get() const {
    CUcontext context = primary_.load(std::memory_order_acquire);
    return context != nullptr ? context : retain();
  }

  // Calls a driver function. Throws if it fails, or if it is an optional one that this driver lacks.
  template <class Function, class... Arguments>
  void call(const Function& function, Arguments... arguments) const {
    if (!function) [[unlikely]] {
      fail_for_missing(function);
    }
    if (const CUresult status = function(arguments...); status != CUDA_SUCCESS) [[unlikely]] {
      throw error_of(cu, status, function.symbol());
    }
  }

  // For destructors. It calls the function with the context current, and ignores a failure, which is usual once the
  // device is lost or the driver has shut down.
  template <class Function, class Handle>
  void destroy(const Function& function, Handle handle) const noexcept;

  [[noreturn]] void fail_for_missing(const loader::Entry& function) const;

  const Driver& cu;
  const CUdevice device;
  int architecture = 0;                        // 90 for sm_90
  mutable std::atomic<bool> may_print{false};  // set once a module that may call printf has been loaded
  // From CUDA 13, a launch finds its context through its stream, so the context need not be made current first.
  // cuda.h does not promise that, so Kernel::enqueue() clears this if the driver ever objects.
  mutable std::atomic<bool> launches_from_any_context{cu.version >= 13000};

 private:
  CUcontext retain() const;

  mutable std::atomic<CUcontext> primary_{nullptr};
  mutable std::mutex mutex_;
};

// Makes the context current for a scope, and then restores the one that the thread had. That is enough for a launch.
class CurrentContext {
 public:
  explicit CurrentContext(const Context& context) : cu_(context.cu) {
    CUcontext wanted = context.get();
    context.call(cu_.cuCtxGetCurrent, &previous_);
    changed_ = previous_ != wanted;
    if (changed_) context.call(cu_.cuCtxSetCurrent, wanted);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    if (changed_) cu_.cuCtxSetCurrent(previous_);
  }

 private:
  const Driver& cu_;
  CUcontext previous_ = nullptr;
  bool changed_ = false;
};

// Also relaxes the capture mode, so that any driver call may be made.
class ScopedContext {
 public:
  explicit ScopedContext(const Context& context) : relaxed_(context.cu), current_(context) {}

 private:
  const RelaxedCaptureMode<Driver> relaxed_;
  const CurrentContext current_;
};

template <class Function, class Handle>
void Context::destroy(const Function& function, Handle handle) const noexcept {
  // A failure cannot be reported and would leak the object, so making the context current gets a second attempt.
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      const ScopedContext scope(*this);
      function(handle);
      return;
    } catch (const std::exception&) {
    }
  }
}

}  // namespace shim::cuda
