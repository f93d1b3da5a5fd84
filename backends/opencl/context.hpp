// A device's OpenCL context, and what is known of its driver's quirks.
#pragma once

#include <mutex>

#include "backends/backend.hpp"
#include "backends/opencl/driver_calls.hpp"

namespace shim::opencl {

inline cl_mem mem_of(const backend::Memory* memory) { return reinterpret_cast<cl_mem>(memory->handle); }
inline cl_command_queue queue_of(const backend::Queue& queue) {
  return reinterpret_cast<cl_command_queue>(queue.handle);
}

// Which commands have profiling times that can be trusted.
enum class EventTimes {
  of_markers,  // as the standard requires
  of_work,     // Intel's GPU driver stamps a marker as it is submitted, before earlier work has ended
  none,        // Apple's GPU drivers give zeros, or ticks of no stated length
};

class Context {
 public:
  Context(const Platform& cl, cl_device_id device, const backend::DeviceInfo& info)
      : cl(cl), device(device), info(info) {}

  // The context is made on first use, and never released.
  cl_context get() const;

  // A queue for gpushim's own commands. None of the caller's work waits on it.
  cl_command_queue internal_queue() const;

  // A few bytes that are never read, for a fill that is queued only to get a timestamp.
  cl_mem scratch_buffer() const;

  // A CPU driver compiles in this process, even during a launch, and aborts or hangs if `ulimit -v` denies it memory.
  // So these fail with out_of_memory before that can happen. They do nothing on other devices.
  void require_memory_to_compile() const;
  void require_memory_for_buffer(uint64_t size) const;

  const Platform& cl;
  cl_device_id device;
  const backend::DeviceInfo& info;
  uint64_t sub_buffer_alignment = 1;  // in bytes
  bool is_nvidia = false;
  bool is_pocl_cpu = false;
  bool is_pocl_3_cpu = false;            // several of its image functions are missing or wrong
  bool has_address_space_limit = false;  // a CPU device that was opened under `ulimit -v` or `ulimit -d`
  EventTimes event_times = EventTimes::of_markers;
  std::string extensions;

 private:
  mutable std::mutex mutex_;
  mutable cl_context context_ = nullptr;
  mutable cl_command_queue internal_queue_ = nullptr;
  mutable cl_mem scratch_buffer_ = nullptr;
};

}  // namespace shim::opencl
