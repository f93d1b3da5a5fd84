#include "runtime/memory/timeline.hpp"

#include <algorithm>

#include "support/trace/trace.hpp"

namespace shim::runtime {

constexpr const char* kCallsThatWait = "a wait, a read or a write";

CaptureConflict::CaptureConflict(const char* what)
    : Error(Status::unsupported,
            format("{} cannot be captured, and the stream is being captured into a graph: do it before or after the "
                   "capture. The capture is unharmed",
                   what)) {}

void Timeline::refuse_if_capturing(const char* what) const {
  if (is_capturing()) throw CaptureConflict(what);
}

std::unique_ptr<backend::Event> Timeline::record() {
  queue();
  return record_without_join();
}

// An event that is recorded during a capture does no harm, but any use of it would. So the check comes afterwards too,
// in case another thread has just begun one.
std::unique_ptr<backend::Event> Timeline::record_without_join() {
  refuse_if_capturing("an event");
  auto event = queue_->record();
  refuse_if_capturing("an event");
  return event;
}

Epoch Timeline::enqueue_on_stream(backend::Queue& stream, const std::function<void()>& enqueue) {
  if (is_external_) foreign_work_.note_own_work();
  const auto follow_queue = [&] {
    if (!is_idle()) stream.after(*record_without_join());
  };
  foreign_work_.append(stream, follow_queue, enqueue);
  return mark_used();
}

bool Timeline::wait(uint64_t nanoseconds) {
  if (is_idle()) return true;
  refuse_if_capturing(kCallsThatWait);
  if (nanoseconds == backend::kForever) {
    const Epoch epoch = end_epoch();
    queue().finish();
    raise_to(finished_, epoch);
    return true;
  }
  if (nanoseconds >= backend::kQuickWaitNanoseconds && finishes_quickly()) return true;
  const Epoch epoch_before = device_epoch_;
  const auto last = fence(UINT64_MAX);
  if (!last) return true;
  const bool is_new_event = last->epoch >= epoch_before;
  return wait(*last, is_new_event ? std::max(nanoseconds, kNewEventGrace) : nanoseconds);
}

bool Timeline::finishes_quickly() {
  const Epoch epoch = end_epoch();
  if (!queue().finishes_quickly()) return false;
  raise_to(finished_, epoch);
  return true;
}

void Timeline::synchronize() {
  refuse_if_capturing(kCallsThatWait);
  const Epoch epoch = end_epoch();
  queue().synchronize();
  raise_to(finished_, epoch);
}

std::shared_ptr<Timeline::Fence> Timeline::fence(Epoch epoch) {
  if (!is_external_) epoch = std::min<Epoch>(epoch, last_used_);
  if (finished_ >= epoch) return nullptr;
  const std::lock_guard lock(mutex_);
  if (queue_ && (!latest_fence_ || latest_fence_->epoch < epoch)) {
    const Epoch ended = end_epoch();
    latest_fence_ = std::make_shared<Fence>(Fence{record(), ended});
    trace::kept("event", latest_fence_->event->handle);  // the program never sees it, so it is not the program's leak
  }
  return latest_fence_;
}

bool Timeline::wait(const Fence& fence, uint64_t nanoseconds) {
  if (finished_ < fence.epoch && !fence.event->wait(nanoseconds)) return false;
  raise_to(finished_, fence.epoch);
  return true;
}

void Timeline::wait_without_event() noexcept try {
  const std::lock_guard lock(mutex_);
  if (queue_) {
    synchronize();
  } else if (latest_fence_) {
    wait(*latest_fence_, backend::kForever);
  }
} catch (const std::exception&) {
  // The device is lost.
}

bool Timeline::close() noexcept {
  Epoch last_epoch = 0;
  bool is_tracked = true;
  try {
    if (const auto last = fence(UINT64_MAX)) last_epoch = last->epoch;
  } catch (const CaptureConflict&) {
    last_epoch = latest_fence_epoch();
    is_tracked = std::max<Epoch>(last_epoch, finished_) >= last_used_;
  } catch (const std::exception&) {
    wait_without_event();
  }
  const std::lock_guard lock(mutex_);
  last_used_ = last_epoch;
  is_external_ = false;  // no later work can come
  queue_.reset();
  return is_tracked;
}

Epoch Timeline::latest_fence_epoch() {
  const std::lock_guard lock(mutex_);
  return latest_fence_ ? latest_fence_->epoch : 0;
}

bool Timeline::is_closed_and_finished() noexcept try {
  {
    const std::lock_guard lock(mutex_);
    if (queue_) return false;
  }
  const auto last = fence(UINT64_MAX);
  return !last || wait(*last, 0);
} catch (const std::exception&) {
  return true;  // the work has failed
}

}  // namespace shim::runtime
