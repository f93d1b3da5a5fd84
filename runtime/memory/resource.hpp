// Something that queued work can use: an allocation, a module or a vendor library's handle.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace shim::runtime {

// A device's logical time. lifetime_tracker.hpp explains it.
using Epoch = uint64_t;

// An atomic maximum. It writes nothing if the stamp is as high already.
inline void raise_to(std::atomic<Epoch>& stamp, Epoch epoch) {
  Epoch seen = stamp.load(std::memory_order_relaxed);
  while (seen < epoch && !stamp.compare_exchange_weak(seen, epoch)) continue;
}

class Resource : public std::enable_shared_from_this<Resource> {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;

  // Records that work of that epoch, on the queue with that bit, uses this.
  void stamp(uint64_t queue_bit, Epoch epoch) {
    if ((queue_bits_.load(std::memory_order_relaxed) & queue_bit) == 0) queue_bits_ |= queue_bit;
    raise_to(last_used_, epoch);
  }

  // From now on, assume that any work on any queue uses this. It is for a resource whose native handle was given out,
  // one that the application's graph has captured, and one whose work has failed.
  void mark_external() {
    queue_bits_ = UINT64_MAX;
    last_used_ = UINT64_MAX;
  }
  bool is_external() const { return last_used_ == UINT64_MAX; }

  // Called as its last owner lets go. Queued work may still be using it.
  virtual void on_release() noexcept {}
  // Tells the trace that the program has released it, so that the summary does not count it as a leak.
  virtual void trace_release() const {}

  // Its bytes, if it is memory that goes back to a pool; otherwise 0.
  uint64_t pooled_size = 0;

 private:
  friend class LifetimeTracker;

  std::atomic<uint64_t> queue_bits_{0};  // of the queues that have used it. Past 64 queues, several share a bit
  Resource* next_overflow_ = nullptr;    // links LifetimeTracker::overflow_
  std::atomic<Epoch> last_used_{0};
};

}  // namespace shim::runtime
