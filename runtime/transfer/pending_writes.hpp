// Writes that have returned to the caller, and are still on their way to a GPU.
//
// Each is copied aside, and queued asynchronously on a queue that only these writes use. Device::run() flushes them
// before anything else reaches the device. So nobody can tell that a write returned early, and a series of writes pays
// for one wait.
#pragma once

#include <atomic>
#include <exception>
#include <optional>

#include "runtime/transfer/staging.hpp"

namespace shim::runtime {

class PendingWrites {
 public:
  PendingWrites(backend::Device& device, StagingPool& staging, const TransferThresholds& thresholds)
      : device_(device), staging_pool_(staging), thresholds_(thresholds) {}

  // False if the write must take another route: others have the memory's handle, or an earlier write has failed. A
  // large write also needs a staging buffer.
  bool enqueue(Allocation& allocation, uint64_t offset, const void* from, uint64_t size);

  // False while there is a write to wait for, or a failure to report.
  bool is_empty() const { return !needs_flush_.load(std::memory_order_acquire); }
  // Waits for the writes, and throws the first failure since the last flush.
  void flush();
  // Waits for the writes, and keeps any failure for flush().
  void wait() noexcept;
  // Waits too, and gives the staging buffer back.
  void trim() noexcept;

 private:
  std::optional<uint64_t> reserve(uint64_t size);
  void wait_locked() noexcept;

  backend::Device& device_;
  StagingPool& staging_pool_;
  const TransferThresholds& thresholds_;
  std::mutex mutex_;
  std::unique_ptr<backend::Queue> queue_;
  // The data waits in the staging buffer if there is one, and else in the pageable buffer of the same size. Only a
  // write that is faster from pinned memory borrows a staging buffer.
  std::optional<StagingBuffer> staging_;
  std::unique_ptr<std::byte[]> pageable_;
  // The buffer's two halves are filled in turn, so that the device can empty one meanwhile.
  uint64_t current_half_ = 0;
  uint64_t bytes_used_ = 0;                          // of the current half
  std::unique_ptr<backend::Event> other_half_sent_;  // null if the other half is free
  std::exception_ptr failure_;
  std::atomic<bool> needs_flush_{false};
};

}  // namespace shim::runtime
