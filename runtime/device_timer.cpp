#include "runtime/device_timer.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "support/once.hpp"

namespace shim::runtime {
namespace {

constexpr size_t kMaxPending = 4096;
// An origin is replaced after this long. Clocks drift, and CUDA gives times as floats, which lose microseconds after a
// few seconds.
constexpr uint64_t kOriginLifetime = 1'000'000'000;
constexpr uint64_t kMaxEventWait = 100'000'000;
constexpr uint64_t kMaxFinalWait = 1'000'000'000;

// An event whose time is known on the host's clock too. Drivers give only the time between two events, so all device
// times are measured from one of these.
struct Origin {
  std::unique_ptr<backend::Event> event;
  uint64_t time = 0;
};

// Work whose events have not been read yet.
struct TimedWork {
  std::shared_ptr<Origin> origin;
  std::unique_ptr<backend::Event> start, end;
  std::string name;
  WorkLabel label;
  uint64_t queue, submitted;
};

class DeviceTimer {
 public:
  explicit DeviceTimer(Device& device) : device_(device), clock_queue_(device.native.new_queue(true)) {
    trace::kept("queue", clock_queue_->handle);
  }

  // The event happens at some time during a round trip to the device, so the shortest of three trips gives the best
  // estimate. If the device is too busy to answer, the old origin stays. Null if there has never been one.
  std::shared_ptr<Origin> origin() {
    const std::lock_guard lock(mutex_);
    if (trace::now() < renew_at_) return origin_;
    uint64_t shortest = kMaxEventWait;
    for (int tries = 0; tries < 3; ++tries) {
      const uint64_t before = trace::now();
      auto event = clock_queue_->record();
      trace::kept("event", event->handle);
      if (!event->wait(kMaxEventWait)) break;
      const uint64_t took = trace::now() - before;
      if (took >= shortest) continue;
      shortest = took;
      origin_ = std::make_shared<Origin>(Origin{std::move(event), before + took / 2});
    }
    renew_at_ = trace::now() + kOriginLifetime;
    return origin_;
  }

  void add(TimedWork work) {
    const std::lock_guard lock(mutex_);
    for (const auto* event : {work.start.get(), work.end.get()}) trace::kept("event", event->handle);
    std::deque<TimedWork>& on_queue = pending_[work.queue];
    on_queue.push_back(std::move(work));
    if (on_queue.size() <= kMaxPending) return;
    const bool made_room = report_first(on_queue, kMaxEventWait);
    if (!made_room) on_queue.pop_back();  // this work goes untimed
  }

  Track& track_of(uint64_t stream) {
    const std::lock_guard lock(mutex_);
    return stream_tracks_[stream];
  }

  void collect(uint64_t deadline) {
    const std::lock_guard lock(mutex_);
    for (auto& [queue, on_queue] : pending_) {
      while (!on_queue.empty() && report_first(on_queue, deadline - std::min(deadline, trace::now()))) continue;
    }
    std::erase_if(pending_, [](const auto& entry) { return entry.second.empty(); });
  }

  const Device& device() const { return device_; }

  DeviceTimer* next = nullptr;

 private:
  // Traces the oldest work and removes it. False if it does not finish within that time.
  bool report_first(std::deque<TimedWork>& on_queue, uint64_t nanoseconds) {
    const TimedWork& work = on_queue.front();
    try {
      if (!work.end->wait(nanoseconds)) return false;
      const double after_origin = work.start->seconds_since(*work.origin->event);
      const double length = work.end->seconds_since(*work.start);
      if (after_origin < 0 || length < 0) fail(Status::driver_error, "the device's clock ran backwards");
      // Work cannot start before it is submitted. If it seems to, the origin was later than its estimate.
      const auto offset = uint64_t(after_origin * 1e9);
      work.origin->time = std::max(work.origin->time + offset, work.submitted) - offset;

      trace::emit({.kind = trace::Kind::work,
                   .source = device_.descriptor.trace_label,
                   .name = work.name,
                   .start = work.origin->time + offset,
                   .duration = uint64_t(length * 1e9),
                   .kernel = work.label.is_kernel ? work.name : std::string_view(),
                   .bytes = work.label.bytes,
                   .track = work.queue,
                   .device = device_.id,
                   .host_memory = work.label.host_memory,
                   .is_timed_by_events = true});
    } catch (const Error&) {
      // The work failed, which its queue will say, or the driver has no true times for it.
    }
    on_queue.pop_front();
    return true;
  }

  Device& device_;
  const std::unique_ptr<backend::Queue> clock_queue_;
  std::mutex mutex_;
  std::shared_ptr<Origin> origin_;
  uint64_t renew_at_ = 0;
  std::map<uint64_t, std::deque<TimedWork>> pending_;
  std::map<uint64_t, Track> stream_tracks_;  // by the handles of the application's streams
};

// A linked list. Like devices, timers are never destroyed.
std::atomic<DeviceTimer*> newest_timer{nullptr};

DeviceTimer& timer_of(Device& device) {
  const std::lock_guard lock(process_mutex<DeviceTimer>());
  for (DeviceTimer* one = newest_timer; one != nullptr; one = one->next) {
    if (&one->device() == &device) return *one;
  }
  auto* made = new DeviceTimer(device);
  made->next = newest_timer;
  newest_timer = made;
  trace::add_work_collector([] { collect_times(kMaxFinalWait); });
  return *made;
}

}  // namespace

Track& track_of_stream(Device& device, const backend::Queue& stream) {
  return timer_of(device).track_of(stream.handle);
}

void time_work(Device& device, backend::Queue& queue, Track& track, const WorkLabel& label,
               const std::function<void()>& enqueue) {
  DeviceTimer& timer = timer_of(device);
  // CUPTI, if another part of the process has started it, reports this work by itself.
  auto origin = trace::is_profiled(device.descriptor.trace_label) ? nullptr : timer.origin();
  if (!origin) {
    enqueue();
    return;
  }
  {
    const std::lock_guard lock(track.mutex);  // so that no other thread's work comes between the events
    TimedWork work{std::move(origin), {}, {}, std::string(label.name), label, track.number, trace::now()};
    work.start = queue.record();
    enqueue();
    try {
      work.end = queue.record();
      timer.add(std::move(work));
    } catch (const std::exception&) {
      // The work is queued, so its caller must go on as if it were not timed.
    }
  }
  collect_times(0);
}

void collect_times(uint64_t nanoseconds) noexcept try {
  for (DeviceTimer* one = newest_timer; one != nullptr; one = one->next) {
    if (!one->device().inherited()) one->collect(nanoseconds != 0 ? trace::now() + nanoseconds : 0);
  }
} catch (const std::exception&) {
  // The trace loses some times.
}

}  // namespace shim::runtime
