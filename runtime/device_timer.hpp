// Times queued work by its device's clock, for the trace.
#pragma once

#include "runtime/device.hpp"
#include "support/trace/trace.hpp"

namespace shim::runtime {

// How a piece of work appears in the trace.
struct WorkLabel {
  std::string_view name{};  // empty for what is not worth timing
  uint64_t bytes = 0;
  bool is_kernel = false;
  trace::HostMemory host_memory = trace::HostMemory::none;
};

// Runs `enqueue` between two events. Their times reach the trace once they are known.
void time_work(Device& device, Timeline& timeline, const WorkLabel& label, const std::function<void()>& enqueue);

// Traces the work that has finished, and waits up to that long for the rest.
void collect_times(uint64_t nanoseconds) noexcept;

// Calls `work(backend::Queue&)` within Device::run(), and times it if the trace asks for that.
template <class Work>
void enqueue_on(Device& device, Timeline& timeline, const WorkLabel& label, const Work& work) {
  device.run([&] {
    if (label.name.empty() || !trace::needs().device_times) {
      work(timeline.queue());
    } else {
      time_work(device, timeline, label, [&] { work(timeline.queue()); });
    }
  });
}

}  // namespace shim::runtime
