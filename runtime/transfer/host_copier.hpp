// The host's half of a pipelined copy: threads copy chunks between the caller's memory and the ring.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "runtime/transfer/pipelined_copy.hpp"

namespace shim::runtime {

// With a smaller ring, one thread that the system takes off its core stalls the rest.
inline constexpr uint64_t kRingSize = 32 << 20;
// A transfer is cut into chunks, which are numbered from 0. Chunk N passes through slot N % kRingSlots of the ring.
inline constexpr uint64_t kChunkSize = 128 << 10, kRingSlots = kRingSize / kChunkSize;

// Yields while there is nothing to do, and sleeps once that has gone on for long.
class SpinBackoff {
 public:
  void reset() { idle_since_ = 0; }
  void pause();

 private:
  uint64_t idle_since_ = 0;
};

// It serves one transfer after another. Helper threads from the pool use it even between transfers, so it must last as
// long as its device, which is never destroyed.
class HostCopier {
 public:
  // Only the caller's thread calls these.
  void begin(const HostTransfer& transfer, std::byte* ring);
  // Starts as many helpers as the transfer can use, less those that are still there from the one before.
  void start_helpers();
  // Lets the threads copy the chunks before `end`.
  void allow_until(uint64_t end);
  // How many chunks from the first are done, with no gap.
  uint64_t chunks_done();
  // Hands out no more chunks, and waits for those that threads are copying.
  void end();

  uint64_t chunk_count() const { return chunk_count_; }
  std::byte* slot_of(uint64_t chunk) const { return ring_ + chunk % kRingSlots * kChunkSize; }

  // Any thread may call this. False if no chunk is ready to be copied.
  bool copy_next_chunk();

 private:
  class HelperJob;

  void run_helper(uint64_t generation);
  bool try_dismiss_helper(uint64_t generation);

  // A thread reads these only while it has a chunk, so begin() can change them.
  HostTransfer transfer_{};
  std::byte* ring_ = nullptr;
  uint64_t chunk_count_ = 0;
  // A thread claims a chunk by its ticket, which is first_ticket_ plus its number. Tickets only grow, so a helper that
  // was off its core cannot take a new transfer's chunk for an old one's.
  uint64_t first_ticket_ = 0;

  // Different threads write these groups, so each starts a cache line.
  alignas(64) std::atomic<uint64_t> allowed_tickets_end_{0};
  std::atomic<uint64_t> helpers_leave_at_{0};  // on trace::now()'s clock
  std::atomic<uint64_t> generation_{0};        // a helper that was started in an earlier one leaves at once
  alignas(64) std::atomic<uint64_t> next_ticket_{0};
  alignas(64) std::array<std::atomic<uint64_t>, kRingSlots> slot_progress_{};  // each slot's latest ticket, plus 1

  uint64_t chunks_done_ = 0;
  uint64_t generation_bytes_ = 0;
  std::mutex helpers_mutex_;
  uint64_t helpers_ = 0;  // of this generation, running or queued
};

// How many threads may copy beside the caller's.
uint64_t max_helper_threads();

}  // namespace shim::runtime
