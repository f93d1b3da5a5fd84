// A driver's queue, and how far its work is known to have got, in the epochs of lifetime_tracker.hpp.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "backends/backend.hpp"
#include "runtime/memory/foreign_work.hpp"
#include "runtime/memory/resource.hpp"

namespace shim::runtime {

// Even on an idle queue, a new event takes a moment to complete. A poll waits this many nanoseconds for one, so that it
// does not mistake that moment for work.
inline constexpr uint64_t kNewEventGrace = 1'000'000;

// Stands for a queue or a stream, in the trace and among completion callbacks.
struct Track {
  static inline std::atomic<uint64_t> count{0};

  const uint64_t number = ++count;
  // Held to keep other threads from recording events meanwhile. It is recursive, because the application's interrupt
  // check may queue work inside a timed call.
  std::recursive_mutex mutex;
};

// Thrown in place of a call that would ruin the application's capture of a queue.
class CaptureConflict final : public Error {
 public:
  // `what` is such as "a wait".
  explicit CaptureConflict(const char* what);
};

class Timeline {
 public:
  // An event that comes after all of the queue's work that is stamped `epoch` or less.
  struct Fence {
    std::unique_ptr<backend::Event> event;
    Epoch epoch;
  };

  Timeline(std::unique_ptr<backend::Queue> queue, std::atomic<Epoch>& device_epoch, uint64_t bit)
      : bit(bit), queue_(std::move(queue)), device_epoch_(device_epoch) {}

  // Work that is put on it comes after all that this timeline has stamped.
  backend::Queue& queue() {
    if (foreign_work_.needs_join()) [[unlikely]] {
      foreign_work_.join(*queue_);
    }
    return *queue_;
  }

  // Call after enqueuing work. Returns the epoch with which to stamp what the work uses.
  Epoch stamp() {
    const Epoch now = mark_used();
    foreign_work_.note_own_work();  // second, so that whoever sees this does not find the queue idle
    return now;
  }

  // Calls `enqueue`, which queues work on one of the application's streams. That work runs in order with this queue's.
  // Returns the epoch with which to stamp what it uses.
  Epoch enqueue_on_stream(backend::Queue& stream, const std::function<void()>& enqueue);
  // Like stamp(), after enqueuing work on the default stream. This queue's later work comes after it.
  Epoch stamp_default_stream(backend::Queue& follower) {
    foreign_work_.add_default_stream(follower);
    return mark_used();
  }

  // From now on, assume that there is work on it that gpushim has not seen, and that it may be captured.
  void mark_external() { is_external_ = true; }
  bool is_external() const { return is_external_; }
  // Whether the application is capturing it into a graph. Its work then does not run, and nobody can wait for it.
  bool is_capturing() const { return is_external_ && queue_->is_capturing(); }
  // Throws CaptureConflict if it is.
  void refuse_if_capturing(const char* what) const;
  // An event that comes after all its work. Throws CaptureConflict.
  std::unique_ptr<backend::Event> record();

  // Whether the waits so far have covered all its work, or all of that epoch and earlier. They ask no driver.
  bool is_idle() const { return !is_external_ && finished_ >= last_used_; }
  bool has_finished(Epoch epoch) const { return finished_ >= epoch || is_idle(); }

  // Waits for all its work. False if the time ran out.
  bool wait(uint64_t nanoseconds);
  // Waits for all its work with the driver's own blocking call.
  void synchronize();

  // A fence that covers the epoch, or null if that has finished. It records an event only if the latest is too early,
  // and may then throw CaptureConflict.
  std::shared_ptr<Fence> fence(Epoch epoch);
  // False if the time ran out.
  bool wait(const Fence& fence, uint64_t nanoseconds);

  // Waits for all its work when no event can be recorded. If this fails too, the device is lost and nothing runs.
  void wait_without_event() noexcept;

  // Releases the driver's queue. Work that is still on it goes on, and a last fence tells when it ends. False if
  // a capture prevents that fence, and some work has not been seen to finish.
  bool close() noexcept;
  bool is_closed_and_finished() noexcept;

  const uint64_t bit;  // stands for it in a Resource
  Track track;

 private:
  friend class LifetimeTracker;

  // Returns the epoch that has just ended.
  Epoch end_epoch() { return device_epoch_++; }

  Epoch mark_used() {
    const Epoch now = device_epoch_.load();
    raise_to(last_used_, now);
    return now;
  }

  // For a caller that has joined the foreign work, or need not.
  std::unique_ptr<backend::Event> record_without_join();
  bool finishes_quickly();
  Epoch latest_fence_epoch();

  std::unique_ptr<backend::Queue> queue_;  // null once it is closed
  std::atomic<Epoch>& device_epoch_;
  std::atomic<Epoch> last_used_{0}, finished_{0};
  std::atomic<bool> is_external_{false};
  ForeignWork foreign_work_;
  std::mutex mutex_;
  std::shared_ptr<Fence> latest_fence_;
  // The earliest fence that one sweep of the tracker found pending. That sweep need not ask about later ones.
  Epoch first_pending_ = 0;
  uint64_t first_pending_sweep_ = 0;
};

}  // namespace shim::runtime
