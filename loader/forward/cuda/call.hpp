// A traced call of the CUDA driver, with the hooks that generator/hooks.py names.
#pragma once

#include "loader/forward/call.hpp"
#include "loader/forward/cuda/driver.hpp"
#include "loader/forward/cuda/event_timer.hpp"
#include "loader/forward/cuda/images.hpp"

namespace shim::forward::cuda {

// For the functions with the suffix _ptds or _ptsz, in which the null stream is CU_STREAM_PER_THREAD.
inline CUstream or_per_thread(CUstream stream) {
  return stream != nullptr ? stream : reinterpret_cast<CUstream>(kPerThreadStream);
}

// One end of a copy: an address of any kind, or kOnDevice where the function itself says that it is a device's memory.
using CopyEnd = uint64_t;
inline constexpr CopyEnd kOnDevice = 0;

class Call : public forward::Call {
 public:
  using forward::Call::Call;

  // Hooks that run before a call that queues work. after_work() must follow.
  void queues_work(CUstream stream, const char* name);
  void queues_fill(CUstream stream, uint64_t size);
  void queues_copy(CUstream stream, CopyEnd destination, CopyEnd source, uint64_t size);
  // `copy` is a CUDA_MEMCPY2D or CUDA_MEMCPY3D.
  template <class Copy>
  void queues_copy(CUstream stream, const Copy* copy);

  void after_work();
  // In place of after_work(). The arguments are those of cuLaunchKernel.
  void after_launch(CUfunction kernel, void** pointers, void** extra);
  // `config` is a CUlaunchConfig.
  template <class Config>
  void shows_launch_config(const Config* config);

  // Hooks that run after the call.
  void after_init() const;
  void after_look_up(void** address);
  // `program` is null if the code is not being loaded, but linked.
  void after_load(int status, const void* const* program, const void* image, const JitOptions& options);
  void after_load_of_file(int status, const void* const* program, const char* path, const JitOptions& options);
  void after_link_input(int status, const void* data, size_t size, const JitOptions& options);
  // After a call that releases or resets a device's primary context. pause_event_timers() must have come before.
  void after_primary_context_change(CUdevice device) const;

  static void begins_capture();

 private:
  const Queries& queries() const { return Queries::of_driver(callee.address); }
  // Whether the work is to be timed between events.
  bool prepare_for_work(CUstream stream);
  void record_code(int status, const void* const* program, const Image& image, const JitOptions& options);
  void show_launch_config(std::span<const unsigned, 8> numbers, CUstream stream);

  std::optional<StartedWork> timed_;
  WorkLabel label_;
};

template <class Copy>
void Call::queues_copy(CUstream stream, const Copy* copy) {
  if (copy == nullptr) return;
  const auto end_at = [](int type, const void* host, uint64_t address) -> CopyEnd {
    constexpr int kUnified = 4;  // CU_MEMORYTYPE_UNIFIED
    if (type == shim::cuda::CU_MEMORYTYPE_HOST) return reinterpret_cast<uint64_t>(host);
    return type == kUnified ? address : kOnDevice;
  };
  uint64_t size = uint64_t{copy->WidthInBytes} * copy->Height;
  if constexpr (requires { copy->Depth; }) size *= copy->Depth;
  queues_copy(stream, end_at(copy->dstMemoryType, copy->dstHost, copy->dstDevice),
              end_at(copy->srcMemoryType, copy->srcHost, copy->srcDevice), size);
}

template <class Config>
void Call::shows_launch_config(const Config* config) {
  if (config == nullptr) return;
  const std::array numbers{config->gridDimX,  config->gridDimY,  config->gridDimZ,       config->blockDimX,
                           config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->numAttrs};
  show_launch_config(numbers, config->hStream);
}

}  // namespace shim::forward::cuda
