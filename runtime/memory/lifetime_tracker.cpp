#include "runtime/memory/lifetime_tracker.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "support/interrupts.hpp"
#include "support/trace/trace.hpp"

namespace shim::runtime {
namespace {

void note_release_in_trace(const Resource& resource) noexcept try {
  if (trace::enabled()) resource.trace_release();
} catch (const std::exception&) {
  // The summary may then count it as a leak.
}

}  // namespace

std::shared_ptr<Timeline> LifetimeTracker::add_queue(std::unique_ptr<backend::Queue> queue) {
  const std::lock_guard lock(mutex_);
  forget_closed_queues();
  const uint64_t bit = uint64_t{1} << (queues_made_ % 64);
  ++queues_made_;
  return timelines_.emplace_back(std::make_shared<Timeline>(std::move(queue), epoch_, bit));
}

// Without a last fence, nobody can tell when the queue's work ends. Its memory is then freed and not pooled, because
// the driver's free waits for that work.
void LifetimeTracker::remove_queue(Timeline& timeline) noexcept {
  const bool is_tracked = timeline.close();
  if (is_tracked) return;
  const std::lock_guard lock(mutex_);
  untracked_queue_bits_ |= timeline.bit;
  for (const Released& entry : unfenced_) {
    if ((entry.resource->queue_bits_ & timeline.bit) != 0) entry.resource->mark_external();
  }
}

// Nobody can wait for a queue that was released, so only this finds out that its work is over.
void LifetimeTracker::forget_closed_queues() noexcept {
  std::erase_if(timelines_, [](const auto& timeline) { return timeline->is_closed_and_finished(); });
}

// ---- In state 1 ----

void LifetimeTracker::share_with_capture(backend::Queue& queue, std::span<Resource* const> used) {
  auto work = std::make_unique<CapturedWork>();
  for (Resource* resource : used) work->used.push_back(resource->shared_from_this());
  const auto add_to_ended = [this](CapturedWork* ended) {
    ended->next = ended_captures_;
    while (!ended_captures_.compare_exchange_weak(ended->next, ended)) continue;
  };
  queue.attach_to_capture(std::shared_ptr<CapturedWork>(work.release(), add_to_ended));
  for (Resource* resource : used) resource->mark_external();  // gpushim will not see the replays
}

void LifetimeTracker::release_ended_captures() noexcept {
  if (ended_captures_ == nullptr) return;
  for (CapturedWork* next = ended_captures_.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<CapturedWork> work(next);
    next = work->next;
  }
}

// ---- From state 1 ----

void LifetimeTracker::retire(std::unique_ptr<Resource> resource) noexcept {
  const bool was_ever_used = resource->queue_bits_ != 0;
  if (was_ever_used) {
    note_release_in_trace(*resource);
    const std::lock_guard lock(mutex_);
    if ((resource->queue_bits_ & untracked_queue_bits_) != 0) resource->mark_external();
    const Resource& released = *resource;
    if (!is_known_unused(released) && try_add_unfenced(resource)) {
      // Only the pool is waiting for pooled memory, so that can share its fence with a batch.
      const bool can_be_batched = released.pooled_size != 0 && !released.is_external();
      if (can_be_batched && !is_batch_full()) return;
      fence_all();
      // The collect() below stops at an older resource that is still in use, so this one is checked by itself.
      if (!can_be_batched) resource = take_newest_if_finished(released);
    }
  }
  resource.reset();  // state 4, unless a list now has it
  collect(Sweep::oldest);
}

bool LifetimeTracker::is_known_unused(const Resource& resource) const {
  return std::all_of(timelines_.begin(), timelines_.end(), [&](const auto& timeline) {
    return (resource.queue_bits_ & timeline->bit) == 0 || timeline->has_finished(resource.last_used_);
  });
}

// Takes the resource either way. False if it went to `overflow_`, because the host is out of memory.
bool LifetimeTracker::try_add_unfenced(std::unique_ptr<Resource>& resource) noexcept {
  ++released_count_;
  try {
    unfenced_.emplace_back();
  } catch (const std::bad_alloc&) {
    resource->next_overflow_ = overflow_;
    overflow_ = resource.release();
    return false;
  }
  unfenced_bytes_ += resource->pooled_size;
  unfenced_.back().resource = std::move(resource);
  return true;
}

// A fence costs the host about 5 us, in which a fast GPU writes 16 MiB. So where the pool has room, a batch is larger.
bool LifetimeTracker::is_batch_full() const {
  constexpr uint64_t kBatchResources = 32, kMinBatchBytes = 16 << 20;
  return unfenced_.size() >= kBatchResources || unfenced_bytes_ >= std::max(kMinBatchBytes, pool_.limit() / 16);
}

// ---- From state 2 to 3 ----

void LifetimeTracker::fence_all() noexcept try {
  while (overflow_ != nullptr) {
    Released& entry = unfenced_.emplace_back();
    entry.resource.reset(overflow_);
    overflow_ = overflow_->next_overflow_;
    unfenced_bytes_ += entry.resource->pooled_size;
  }
  has_postponed_fences_ = false;
  for (auto next = unfenced_.begin(); next != unfenced_.end();) {
    const auto entry = next++;
    try {
      entry->fences = fences_for(*entry->resource);
    } catch (const CaptureConflict&) {
      has_postponed_fences_ = true;
      continue;
    } catch (const std::runtime_error&) {
      wait_without_events(*entry->resource);
    }
    unfenced_bytes_ -= entry->resource->pooled_size;
    fenced_bytes_ += entry->resource->pooled_size;
    fenced_.splice(fenced_.end(), unfenced_, entry);
  }
} catch (const std::bad_alloc&) {
  // The rest stay unfenced until the next call. To wait for them instead could deadlock, if their work waits for this
  // thread.
}

LifetimeTracker::Fences LifetimeTracker::fences_for(const Resource& resource) {
  Fences fences;
  for (const auto& timeline : timelines_) {
    if ((resource.queue_bits_ & timeline->bit) == 0) continue;
    if (auto fence = timeline->fence(resource.last_used_)) fences.push_back({timeline, std::move(fence)});
  }
  return fences;
}

// For when the driver refuses to record an event.
void LifetimeTracker::wait_without_events(Resource& resource) noexcept {
  for (const auto& timeline : timelines_) {
    if ((resource.queue_bits_ & timeline->bit) != 0) timeline->wait_without_event();
  }
  resource.mark_external();  // the waits may have failed too, so its memory must not be pooled
}

// ---- To state 4 ----

void LifetimeTracker::collect(Sweep sweep) noexcept {
  if (sweep != Sweep::all_if_idle) release_ended_captures();
  if (released_count_ == 0) return;
  std::unique_lock lock(mutex_);
  if (has_postponed_fences_ && sweep == Sweep::all) fence_all();
  ReleasedList finished = take_finished(sweep);
  being_destroyed_ += finished.size();
  released_count_ -= finished.size();
  lock.unlock();

  while (!finished.empty()) {
    finished.pop_front();
    --being_destroyed_;
  }
}

LifetimeTracker::ReleasedList LifetimeTracker::take_finished(Sweep sweep) noexcept {
  ReleasedList finished;
  if (sweep != Sweep::oldest) {
    forget_closed_queues();
    const auto is_idle = [](const auto& timeline) { return timeline->is_idle(); };
    if (sweep == Sweep::all_if_idle && !std::all_of(timelines_.begin(), timelines_.end(), is_idle)) return finished;
    for (auto next = unfenced_.begin(); next != unfenced_.end();) {
      const auto entry = next++;
      if (!is_known_unused(*entry->resource)) continue;
      unfenced_bytes_ -= entry->resource->pooled_size;
      finished.splice(finished.end(), unfenced_, entry);
    }
  }

  ++sweep_number_;
  for (auto next = fenced_.begin(); next != fenced_.end();) {
    const auto entry = next++;
    if (have_fences_passed(*entry)) {
      fenced_bytes_ -= entry->resource->pooled_size;
      finished.splice(finished.end(), fenced_, entry);
    } else if (sweep == Sweep::oldest) {
      break;
    }
  }
  return finished;
}

// Null unless `expected` is the newest fenced resource, and its work has finished.
std::unique_ptr<Resource> LifetimeTracker::take_newest_if_finished(const Resource& expected) noexcept {
  ++sweep_number_;
  if (fenced_.empty() || fenced_.back().resource.get() != &expected) return nullptr;
  if (!have_fences_passed(fenced_.back())) return nullptr;
  std::unique_ptr<Resource> resource = std::move(fenced_.back().resource);
  fenced_.pop_back();
  fenced_bytes_ -= resource->pooled_size;
  --released_count_;
  return resource;
}

bool LifetimeTracker::have_fences_passed(Released& entry) const noexcept {
  for (const auto& [timeline, fence] : entry.fences) {
    // A queue runs in order. If this sweep found an earlier fence pending, the driver need not be asked again.
    if (timeline->first_pending_sweep_ == sweep_number_ && fence->epoch >= timeline->first_pending_) return false;
    try {
      if (timeline->wait(*fence, 0)) continue;
      timeline->first_pending_ = fence->epoch;
      timeline->first_pending_sweep_ = sweep_number_;
      return false;
    } catch (const std::exception&) {
      entry.resource->mark_external();  // its work has failed, so its memory must not be pooled
    }
  }
  return true;
}

void LifetimeTracker::collect_all_finished() noexcept {
  release_ended_captures();
  if (released_count_ == 0) return;
  {
    const std::lock_guard lock(mutex_);
    fence_all();
  }
  const auto collect_and_check = [&] {
    collect(Sweep::all);
    return released_count_ == 0;
  };
  backend::poll(collect_and_check, kNewEventGrace, false);
}

// ---- Waits ----

bool LifetimeTracker::is_unused(const Resource& resource) {
  const std::lock_guard lock(mutex_);
  return is_known_unused(resource);
}

LifetimeTracker::Fences LifetimeTracker::fences_on_other_queues(const Resource& resource, const Timeline* except) {
  Fences fences;
  const std::lock_guard lock(mutex_);
  for (const auto& timeline : timelines_) {
    if ((resource.queue_bits_ & timeline->bit) == 0 || timeline.get() == except) continue;
    try {
      if (auto fence = timeline->fence(resource.last_used_)) fences.push_back({timeline, std::move(fence)});
    } catch (const CaptureConflict&) {
      // Its work from before the capture is for the application to order.
    }
  }
  return fences;
}

void LifetimeTracker::wait_for(const Resource& resource) {
  std::unique_lock lock(mutex_);
  const Fences fences = fences_for(resource);
  lock.unlock();
  for (const QueueFence& one : fences) {
    interrupts::wait([&](uint64_t limit) { return one.timeline->wait(*one.fence, limit); });
  }
}

bool LifetimeTracker::wait_for_fences(const Fences& fences, uint64_t nanoseconds) noexcept try {
  return std::all_of(fences.begin(), fences.end(),
                     [&](const QueueFence& one) { return one.timeline->wait(*one.fence, nanoseconds); });
} catch (const std::exception&) {
  return true;
}

void LifetimeTracker::wait_for_all_queues(uint64_t nanoseconds) noexcept try {
  Resource used_by_all_work;
  used_by_all_work.mark_external();
  std::unique_lock lock(mutex_);
  const Fences fences = fences_for(used_by_all_work);
  lock.unlock();
  wait_for_fences(fences, nanoseconds);
} catch (const std::exception&) {
  // The device is lost, so nothing is running on it.
}

void LifetimeTracker::throttle(uint64_t max_bytes) noexcept try {
  // The work may be waiting for this thread, or be one long kernel on another queue. So each wait has a time limit, and
  // no fence is waited for twice.
  constexpr uint64_t kMaxWait = 50'000'000, kMaxFenced = 2048;
  const auto is_far_ahead = [&] { return fenced_bytes_ + unfenced_bytes_ > max_bytes || fenced_.size() > kMaxFenced; };
  std::unique_lock lock(mutex_);
  if (!is_far_ahead()) return;

  // Some of the work may have finished by now.
  lock.unlock();
  collect(Sweep::all);
  lock.lock();
  const auto oldest =
      std::find_if(fenced_.begin(), fenced_.end(), [](const Released& one) { return !one.was_awaited; });
  if (!is_far_ahead() || oldest == fenced_.end()) return;

  const Fences fences = oldest->fences;
  for (Released& entry : fenced_) {
    if (entry.fences == fences) entry.was_awaited = true;
  }
  lock.unlock();
  wait_for_fences(fences, kMaxWait);
  collect(Sweep::all);
} catch (const std::bad_alloc&) {
  // The caller is about to run out of memory too, and will report it.
}

void LifetimeTracker::drain() {
  release_ended_captures();
  Fences fences;
  {
    const std::lock_guard lock(mutex_);
    fence_all();
    for (const Released& entry : fenced_) fences.insert(fences.end(), entry.fences.begin(), entry.fences.end());
  }
  interrupts::wait([&](uint64_t limit) { return wait_for_fences(fences, limit); });
  collect(Sweep::all);
  // Another thread may be destroying some of them. This wait has a limit, since a deleter may be waiting for this
  // thread.
  constexpr uint64_t kMaxWait = 1'000'000'000;
  backend::poll([&] { return being_destroyed_ == 0; }, kMaxWait, false);
}

}  // namespace shim::runtime
