#include "runtime/transfer/host_copier.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

#include "support/error.hpp"
#include "support/os/machine.hpp"
#include "support/thread_pool.hpp"
#include "support/trace/trace.hpp"

namespace shim::runtime {
namespace {

// A larger read would not stay in the processor's caches, so it is written past them.
constexpr uint64_t kMaxCachedRead = 8 << 20;
// A larger write goes round the ring many times. Ordinary stores are then a third faster, as measured on an H200.
constexpr uint64_t kMaxNonTemporalWrite = 2 * kRingSize;
constexpr uint64_t kBytesPerHelper = 128 << 10;
// A sleeping thread can take 100 us to wake, which is as long as a copy of several mebibytes. So helpers wait this long
// for another transfer, such as the read that ends a packed call.
constexpr uint64_t kHelperLingerNanoseconds = 200'000;
// Helpers that lingered through a whole series of transfers would keep the host device's work from the pool's threads.
// So they leave once they have served this much, and their successors queue behind that work.
constexpr uint64_t kBytesPerGeneration = 256 << 20;

}  // namespace

void SpinBackoff::pause() {
  if (idle_since_ == 0) idle_since_ = trace::now();
  if (trace::now() - idle_since_ < backend::kSpinNanoseconds) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

uint64_t max_helper_threads() {
  constexpr uint64_t kEnoughForAnyBus = 11;
  static const uint64_t cores = machine::usable_cores();
  return std::min({uint64_t{ThreadPool::of_process().count}, cores - 1, kEnoughForAnyBus});
}

// Each piece of the job is one helper.
class HostCopier::HelperJob final : public Job {
 public:
  HelperJob(HostCopier& copier, uint64_t helpers) : Job(helpers, 1), copier_(copier), generation_(copier.generation_) {}

  void run(size_t /*worker*/, uint64_t first, uint64_t end) const override {
    for (uint64_t helper = first; helper < end; ++helper) copier_.run_helper(generation_);
  }

 private:
  HostCopier& copier_;
  const uint64_t generation_;
};

void HostCopier::begin(const HostTransfer& transfer, std::byte* ring) {
  transfer_ = transfer;
  ring_ = ring;
  chunk_count_ = (transfer.size - 1) / kChunkSize + 1;
  first_ticket_ = next_ticket_;
  chunks_done_ = 0;
  helpers_leave_at_ = UINT64_MAX;
}

void HostCopier::start_helpers() try {
  const uint64_t wanted = std::min(max_helper_threads(), transfer_.size / kBytesPerHelper);
  const std::lock_guard lock(helpers_mutex_);
  if (helpers_ >= wanted) return;
  ThreadPool::of_process().add(std::make_shared<ThreadPool::JobQueue>(),
                               {.job = std::make_unique<HelperJob>(*this, wanted - helpers_), .is_urgent = true});
  helpers_ = wanted;
} catch (const Error&) {
  // No thread can be started, so the caller's thread copies every chunk.
}

void HostCopier::allow_until(uint64_t end) {
  allowed_tickets_end_.store(first_ticket_ + std::min(end, chunk_count_), std::memory_order_release);
}

uint64_t HostCopier::chunks_done() {
  while (slot_progress_[chunks_done_ % kRingSlots].load(std::memory_order_acquire) > first_ticket_ + chunks_done_) {
    ++chunks_done_;
  }
  return chunks_done_;
}

void HostCopier::end() {
  const uint64_t taken = next_ticket_.exchange(first_ticket_ + chunk_count_) - first_ticket_;
  while (chunks_done() < taken) std::this_thread::yield();
  helpers_leave_at_ = trace::now() + kHelperLingerNanoseconds;

  generation_bytes_ += transfer_.size;
  if (generation_bytes_ < kBytesPerGeneration) return;
  generation_bytes_ = 0;
  const std::lock_guard lock(helpers_mutex_);
  ++generation_;
  helpers_ = 0;
}

bool HostCopier::copy_next_chunk() {
  uint64_t ticket = next_ticket_.load(std::memory_order_relaxed);
  do {
    if (ticket >= allowed_tickets_end_.load(std::memory_order_acquire)) return false;
  } while (!next_ticket_.compare_exchange_weak(ticket, ticket + 1));

  const uint64_t chunk = ticket - first_ticket_;
  const uint64_t size = std::min(kChunkSize, transfer_.size - chunk * kChunkSize);
  std::byte* host = transfer_.host + chunk * kChunkSize;
  if (transfer_.to_device && transfer_.size <= kMaxNonTemporalWrite) {
    // Only the device reads the slot. Ordinary stores would first fetch each line, often from another core's cache.
    machine::copy_non_temporal(slot_of(chunk), host, size);
  } else if (transfer_.to_device) {
    std::memcpy(slot_of(chunk), host, size);
  } else if (transfer_.size < kMaxCachedRead) {
    std::memcpy(host, slot_of(chunk), size);
  } else {
    machine::copy_non_temporal(host, slot_of(chunk), size);
  }
  slot_progress_[chunk % kRingSlots].store(ticket + 1, std::memory_order_release);
  return true;
}

void HostCopier::run_helper(uint64_t generation) {
  SpinBackoff backoff;
  while (!try_dismiss_helper(generation)) {
    if (copy_next_chunk()) {
      backoff.reset();
    } else {
      backoff.pause();
    }
  }
}

// The time is checked again under the lock, so that start_helpers() never counts on a helper that then leaves.
bool HostCopier::try_dismiss_helper(uint64_t generation) {
  if (generation != generation_) return true;
  const uint64_t now = trace::now();
  if (now < helpers_leave_at_) return false;
  const std::lock_guard lock(helpers_mutex_);
  if (now < helpers_leave_at_) return false;
  if (generation == generation_) --helpers_;
  return true;
}

}  // namespace shim::runtime
