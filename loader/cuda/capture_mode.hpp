// Keeps a thread's driver calls from breaking another thread's stream capture.
#pragma once

#include "loader/cuda/types.hpp"

namespace shim::cuda {

// While any thread captures a stream in CUDA's default mode, an allocation, a free, a wait or a query of an event on
// any other thread fails, and ruins that capture. In the relaxed mode, which this gives the thread for a scope, they do
// neither. `Functions` is the library's table of driver functions, or the trace's.
template <class Functions>
class RelaxedCaptureMode {
 public:
  explicit RelaxedCaptureMode(const Functions& cu)
      : exchange_(cu.cuThreadExchangeStreamCaptureMode), changed_(exchange_ && exchange_(&mode_) == CUDA_SUCCESS) {}
  RelaxedCaptureMode(const RelaxedCaptureMode&) = delete;
  RelaxedCaptureMode& operator=(const RelaxedCaptureMode&) = delete;
  ~RelaxedCaptureMode() {
    if (changed_) exchange_(&mode_);
  }

 private:
  int mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  const decltype(Functions::cuThreadExchangeStreamCaptureMode)& exchange_;
  const bool changed_;
};

}  // namespace shim::cuda
