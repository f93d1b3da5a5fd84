// The timer never waits and has no stream of its own, so it cannot change the order of the program's work.
#include "loader/forward/cuda/event_timer.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "loader/cuda/capture_mode.hpp"
#include "loader/forward/call.hpp"
#include "support/once.hpp"
#include "support/text.hpp"

namespace shim::forward::cuda {
namespace {

// Finished work is looked for when the program waits, and after this many more launches.
constexpr size_t kLaunchesPerCollection = 64;
// Elapsed times are floats, which lose microseconds after a few seconds. So the anchor is replaced after this long.
constexpr int64_t kAnchorLifetime = 1'000'000'000;

// The events of one context, which must be current in every call.
class ContextTimer {
 public:
  explicit ContextTimer(const Queries& cu) : cu_(cu) {
    cu_.cuCtxGetDevice(&device_);
    device_name_ = format("cuda:{}", device_);
  }

  CUdevice device() const { return device_; }
  bool has_pending_work() const { return !pending_.empty(); }

  // Returns null if the driver refuses.
  CUevent record(CUstream stream) {
    CUevent event = nullptr;
    if (spare_events_.empty()) {
      if (cu_.cuEventCreate(&event, 0) != kSuccess) return nullptr;
    } else {
      event = spare_events_.back();
      spare_events_.pop_back();
    }
    if (cu_.cuEventRecord(event, stream) == kSuccess) return event;
    spare_events_.push_back(event);
    return nullptr;
  }

  void add(const StartedWork& work, const WorkLabel* label, uint64_t track) {
    CUevent end = label != nullptr ? record(work.stream) : nullptr;
    if (end == nullptr) return spare_events_.push_back(work.start);
    pending_[track].push_back({work, end, *label});
  }

  void collect() {
    for (auto& [track, works] : pending_) {
      while (!works.empty() && cu_.cuEventQuery(works.front().end) != shim::cuda::CUDA_ERROR_NOT_READY) {
        report(works.front(), track);
        works.pop_front();
      }
    }
    std::erase_if(pending_, [](const auto& entry) { return entry.second.empty(); });
  }

 private:
  struct PendingWork : StartedWork {
    CUevent end;
    WorkLabel label;
  };

  std::optional<int64_t> nanoseconds_between(CUevent first, CUevent second) const {
    float milliseconds = 0;
    if (cu_.cuEventElapsedTime(&milliseconds, first, second) != kSuccess) return std::nullopt;
    return int64_t(double(milliseconds) * 1e6);
  }

  void report(const PendingWork& work, uint64_t track) {
    const std::optional<int64_t> duration = nanoseconds_between(work.start, work.end);
    const std::optional<int64_t> offset = anchor_ != nullptr ? nanoseconds_between(anchor_, work.start) : 0;
    spare_events_.push_back(work.end);
    if (!duration || *duration < 0 || !offset) return spare_events_.push_back(work.start);

    // Work starts after it is submitted, and has ended by now. Each piece thus narrows the anchor's time.
    const int64_t latest_start = int64_t(trace::now()) - *duration;
    const int64_t start = std::max(std::min(anchor_time_ + *offset, latest_start), int64_t(work.submitted));
    anchor_time_ = start - *offset;
    if (anchor_ == nullptr || *offset > kAnchorLifetime) {
      if (anchor_ != nullptr) spare_events_.push_back(anchor_);
      anchor_ = work.start;
      anchor_time_ = start;
    } else {
      spare_events_.push_back(work.start);
    }

    const std::string_view kernel = work.label.kernel != nullptr ? std::string_view(work.label.kernel->name) : "";
    const std::string track_name = format("stream {:#x}", reinterpret_cast<uintptr_t>(work.stream));
    trace::emit({.kind = trace::Kind::work,
                 .source = "CUDA",
                 .name = work.label.kernel != nullptr ? kernel : work.label.name,
                 .start = uint64_t(start),
                 .duration = uint64_t(*duration),
                 .kernel = kernel,
                 .bytes = work.label.bytes,
                 .track = track,
                 .device = device_name_,
                 .track_name = track_name,
                 .host_memory = work.label.host_memory,
                 .is_timed_by_events = true});
  }

  const Queries& cu_;
  CUdevice device_ = 0;
  std::string device_name_;
  std::vector<CUevent> spare_events_;
  std::map<uint64_t, std::deque<PendingWork>> pending_;  // by track
  // The driver gives only the time between two events, so all work is placed relative to one earlier event.
  CUevent anchor_ = nullptr;
  int64_t anchor_time_ = 0;
};

// Hold `mutex` to use any other member.
struct EventTimers {
  static EventTimers& instance() {
    static constinit PerProcess<EventTimers> timers;
    return timers.get([](const EventTimers* /*inherited*/) { return EventTimers{}; });
  }

  uint64_t track_of(const StartedWork& work) {
    // Each thread has a default stream of its own under this one handle.
    const uint64_t thread = reinterpret_cast<uintptr_t>(work.stream) == kPerThreadStream ? trace::thread_number() : 0;
    return tracks.try_emplace({work.context, work.stream, thread}, kFirstEventTrack + tracks.size()).first->second;
  }

  void collect() {
    const auto is_pending = [](const auto& entry) { return entry.second.has_pending_work(); };
    if (pauses > 0 || std::none_of(by_context.begin(), by_context.end(), is_pending)) return;
    const shim::cuda::RelaxedCaptureMode relaxed(*cu);
    CUcontext programs_context = nullptr;
    cu->cuCtxGetCurrent(&programs_context);
    for (auto& [context, timer] : by_context) {
      if (!timer.has_pending_work()) continue;
      if (context != programs_context) cu->cuCtxSetCurrent(context);
      timer.collect();
      if (context != programs_context) cu->cuCtxSetCurrent(programs_context);
    }
  }

  std::mutex mutex;
  const Queries* cu = nullptr;
  std::map<CUcontext, ContextTimer> by_context;
  std::map<std::tuple<CUcontext, CUstream, uint64_t>, uint64_t> tracks;
  size_t launches = 0;
  int pauses = 0;
};

}  // namespace

std::optional<StartedWork> start_timing(const Queries& cu, CUstream stream) {
  CUcontext context = nullptr;
  if (cu.cuCtxGetCurrent(&context) != kSuccess || context == nullptr) return std::nullopt;
  EventTimers& timers = EventTimers::instance();
  const std::lock_guard lock(timers.mutex);
  if (timers.cu == nullptr) trace::add_work_collector(collect_event_times);
  timers.cu = &cu;
  const uint64_t submitted = trace::now();
  CUevent start = timers.by_context.try_emplace(context, cu).first->second.record(stream);
  if (start == nullptr) return std::nullopt;
  return StartedWork{context, stream, start, submitted};
}

void stop_timing(const StartedWork& work, const WorkLabel* label) {
  EventTimers& timers = EventTimers::instance();
  const std::lock_guard lock(timers.mutex);
  const auto timer = timers.by_context.find(work.context);
  if (timer == timers.by_context.end()) return;
  timer->second.add(work, label, timers.track_of(work));
  ++timers.launches;
  if (timers.launches % kLaunchesPerCollection == 0) timers.collect();
}

void collect_event_times() {
  EventTimers& timers = EventTimers::instance();
  const std::lock_guard lock(timers.mutex);
  timers.collect();
}

void pause_event_timers() {
  EventTimers& timers = EventTimers::instance();
  const std::lock_guard lock(timers.mutex);
  timers.collect();
  ++timers.pauses;
}

void resume_event_timers(CUcontext context, std::optional<CUdevice> device) {
  EventTimers& timers = EventTimers::instance();
  const std::lock_guard lock(timers.mutex);
  std::erase_if(timers.by_context,
                [&](const auto& entry) { return entry.first == context || entry.second.device() == device; });
  --timers.pauses;
}

}  // namespace shim::forward::cuda
