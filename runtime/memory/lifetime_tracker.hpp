// Keeps a released resource alive until the queued work that uses it has finished.
//
// An event for each launch would cost as much as the launch. So each device counts epochs instead. An epoch ends
// whenever one of its queues is waited for, or gets a fence. After work is enqueued, it stamps its queue and its
// resources with the current epoch. A wait or a fence that ends epoch N on a queue therefore covers all work on that
// queue that is stamped N or less. Only a release that no wait has covered needs a fence, and between two waits a
// launch writes no shared memory.
//
// A resource is in one of these states:
//
//   1. Owned. A buffer, a program, a graph or the application's captured graph refers to it, and launches and copies
//      stamp it. When the last owner lets go, retire() moves it to 4 if earlier waits cover its stamps, and to 2
//      otherwise.
//   2. Unfenced. Work may still use it, and no event has been recorded to tell when that ends. Pooled memory stays
//      here until there is a batch of it, which then shares one event. Anything else goes on to 3 at once, since its
//      owner may be waiting for a deleter or for the memory. A wait that covers it moves it straight to 4.
//      It stays here for as long as the application is capturing one of its queues, which can then get no fence.
//      It is in `unfenced_`, or in `overflow_` if there was no host memory for that list's node.
//   3. Fenced. It is in `fenced_`, with a fence on each queue that may use it. collect() polls the fences, and moves it
//      to 4 once they have all passed. Later waits, allocations and releases on the device call collect().
//   4. Being destroyed. Its destructor runs with no lock held, because it may call the application's deleter, or a
//      driver's free that waits for the device. Pooled memory goes to the pool.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/memory/pool.hpp"
#include "runtime/memory/timeline.hpp"

namespace shim::runtime {

// One for each device.
class LifetimeTracker {
 public:
  explicit LifetimeTracker(const Pool& pool) : pool_(pool) {}

  std::shared_ptr<Timeline> add_queue(std::unique_ptr<backend::Queue> queue);

  // Puts the resource in state 1. The last copy of the result retires it.
  template <class T>
  std::shared_ptr<T> manage(std::unique_ptr<T> resource) {
    return std::shared_ptr<T>(resource.release(), [this](T* released) {
      released->on_release();
      retire(std::unique_ptr<Resource>(released));
    });
  }

  // Call before capturing work on `queue`. The application's graph becomes an owner of what the work uses.
  void share_with_capture(backend::Queue& queue, std::span<Resource* const> used);
  // Closes a queue's timeline.
  void remove_queue(Timeline& timeline) noexcept;

  struct QueueFence {
    bool operator==(const QueueFence&) const = default;

    std::shared_ptr<Timeline> timeline;
    std::shared_ptr<Timeline::Fence> fence;
  };
  using Fences = std::vector<QueueFence>;

  // Fences after the work that uses the resource. They leave out `except`, and queues that are being captured.
  Fences fences_on_other_queues(const Resource& resource, const Timeline* except);
  // Whether the waits so far have covered all queued work that uses the resource.
  bool is_unused(const Resource& resource);
  // Waits for all queued work that uses the resource. The application can interrupt it.
  void wait_for(const Resource& resource);
  // Waits for each queue, for up to that long.
  void wait_for_all_queues(uint64_t nanoseconds) noexcept;

  // Which resources collect() looks at.
  enum class Sweep {
    oldest,       // the fenced ones up to the first that is still in use, so the cost does not grow with their number
    all,          // the unfenced ones too
    all_if_idle,  // none unless every queue is idle, since a driver's free may wait for the whole device
  };

  // Destroys the released resources whose work is known to have finished. It waits for no work.
  void collect(Sweep sweep) noexcept;
  // Like collect(), but first records events for all the resources that have no fence yet.
  void collect_all_finished() noexcept;
  // Waits until every released resource has been destroyed. The application can interrupt it.
  void drain();
  // Slows down a caller that allocates and releases faster than the device works, once `max_bytes` are released.
  void throttle(uint64_t max_bytes) noexcept;

 private:
  // What one piece of captured work uses.
  struct CapturedWork {
    std::vector<std::shared_ptr<Resource>> used;
    CapturedWork* next = nullptr;
  };

  struct Released {
    std::unique_ptr<Resource> resource;
    Fences fences;
    bool was_awaited = false;  // by throttle()
  };
  using ReleasedList = std::list<Released>;

  void retire(std::unique_ptr<Resource> resource) noexcept;
  void release_ended_captures() noexcept;
  // False if the time ran out. Failed work counts as finished: whoever waits on its queue gets the error.
  static bool wait_for_fences(const Fences& fences, uint64_t nanoseconds) noexcept;

  // The rest need the lock.
  bool is_known_unused(const Resource& resource) const;
  bool try_add_unfenced(std::unique_ptr<Resource>& resource) noexcept;
  bool is_batch_full() const;
  void fence_all() noexcept;
  Fences fences_for(const Resource& resource);
  void wait_without_events(Resource& resource) noexcept;
  std::unique_ptr<Resource> take_newest_if_finished(const Resource& expected) noexcept;
  ReleasedList take_finished(Sweep sweep) noexcept;
  bool have_fences_passed(Released& entry) const noexcept;
  void forget_closed_queues() noexcept;

  const Pool& pool_;
  std::atomic<Epoch> epoch_{1};
  std::atomic<size_t> released_count_{0};   // in states 2 and 3
  std::atomic<size_t> being_destroyed_{0};  // by collect()
  // A list of the work whose graphs have been destroyed. The driver reports that on a thread that may not call it.
  std::atomic<CapturedWork*> ended_captures_{nullptr};
  std::mutex mutex_;
  uint64_t untracked_queue_bits_ = 0;  // of queues that were released during a capture, with work that has no fence
  bool has_postponed_fences_ = false;  // because of a capture
  uint64_t queues_made_ = 0;
  uint64_t sweep_number_ = 0;  // counts the passes over `fenced_`
  // The open queues, and closed ones that may have work. A fence in `fenced_` can outlive its queue's entry here.
  std::vector<std::shared_ptr<Timeline>> timelines_;
  ReleasedList unfenced_, fenced_;                  // oldest first
  Resource* overflow_ = nullptr;                    // a chain through the resources themselves
  uint64_t unfenced_bytes_ = 0, fenced_bytes_ = 0;  // of pooled memory
};

}  // namespace shim::runtime
