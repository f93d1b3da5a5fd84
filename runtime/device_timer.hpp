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

// Runs `enqueue` between two events on the queue. Their times reach the trace once they are known.
void time_work(Device& device, backend::Queue& queue, Track& track, const WorkLabel& label,
               const std::function<void()>& enqueue);

// The track of one of the application's streams.
Track& track_of_stream(Device& device, const backend::Queue& stream);

// Traces the work that has finished, and waits up to that long for the rest.
void collect_times(uint64_t nanoseconds) noexcept;

// Calls `work(backend::Queue&)` within Device::run(), and times it if the trace asks for that.
template <class Work>
void enqueue_on(Device& device, Timeline& timeline, const WorkLabel& label, const Work& work) {
  device.run([&] {
    backend::Queue& queue = timeline.queue();
    if (label.name.empty() || !trace::needs().device_times) {
      work(queue);
    } else {
      time_work(device, queue, timeline.track, label, [&] { work(queue); });
    }
  });
}

}  // namespace shim::runtime
