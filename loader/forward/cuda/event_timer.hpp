// Times a program's CUDA work between two events, for when CUPTI cannot be used.
#pragma once

#include <optional>

#include "loader/forward/cuda/kernels.hpp"
#include "support/trace/trace.hpp"

namespace shim::forward::cuda {

struct WorkLabel {
  const char* name = "";  // unless it is a kernel
  const Kernel* kernel = nullptr;
  uint64_t bytes = 0;
  trace::HostMemory host_memory = trace::HostMemory::none;
};

// Work whose first event has been recorded.
struct StartedWork {
  CUcontext context;
  CUstream stream;
  CUevent start;
  uint64_t submitted;
};

// Call this just before the work is queued. The stream must not be capturing. It returns nothing if the driver refuses.
std::optional<StartedWork> start_timing(const Queries& cu, CUstream stream);
// Call this just after. `label` is null if the work was not queued after all.
void stop_timing(const StartedWork& work, const WorkLabel* label);

// Emits the times of all the work that has finished. It does not wait.
void collect_event_times();

// A context's events die with it, and must not be touched after. So call the first of these before any call that may
// destroy a context, and the second after it. `context` and `device` say which contexts are gone, if any.
void pause_event_timers();
void resume_event_timers(CUcontext context, std::optional<CUdevice> device);

}  // namespace shim::forward::cuda
