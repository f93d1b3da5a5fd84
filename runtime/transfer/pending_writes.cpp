#include "runtime/transfer/pending_writes.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/buffer.hpp"
#include "support/os/machine.hpp"
#include "support/trace/trace.hpp"

namespace shim::runtime {
namespace {

constexpr uint64_t kStagingHalfSize = kStagingBufferSize / 2;
// A write is sent in pieces of this size, so that the device copies one while the next is copied aside.
constexpr uint64_t kPendingPieceSize = 256 << 10;
// From this size, non-temporal stores fill the staging buffer faster.
constexpr uint64_t kMinNonTemporalWrite = 64 << 10;

}  // namespace

bool PendingWrites::enqueue(Allocation& allocation, uint64_t offset, const void* from, uint64_t size) {
  const std::lock_guard lock(mutex_);
  // gpushim_native_get marks the allocation external and then flushes, which takes this lock. So either this sees the
  // mark, or that flush sees this write.
  if (!allocation.is_private()) return false;
  if (!pageable_) {
    queue_ = device_.new_queue(false);
    trace::kept("queue", queue_->handle);
    pageable_.reset(new std::byte[kStagingBufferSize]);
  }
  if (size >= thresholds_.min_size_to_ask_if_pinned && !staging_) staging_.emplace(staging_pool_);
  const bool has_staging = staging_ && staging_->data != nullptr;
  // From the pageable buffer, the driver would copy the data a second time.
  if (failure_ || (!has_staging && size >= kPendingPieceSize)) return false;

  allocation.pending_writes = this;
  for (uint64_t done = 0; done < size; done += kPendingPieceSize) {
    const uint64_t piece_size = std::min(kPendingPieceSize, size - done);
    const std::byte* piece = static_cast<const std::byte*>(from) + done;
    const std::optional<uint64_t> place = reserve(piece_size);
    if (!place) return false;
    std::byte* copy = (has_staging ? staging_->data : pageable_.get()) + *place;
    if (has_staging && size >= kMinNonTemporalWrite) {
      machine::copy_non_temporal(copy, piece, piece_size);
    } else {
      std::memcpy(copy, piece, piece_size);
    }
    queue_->write({allocation.memory.get(), offset + done}, copy, piece_size, /*wait=*/false);
    needs_flush_ = true;
  }
  return true;
}

// Returns an offset in the buffer, or nothing if an earlier write has failed.
std::optional<uint64_t> PendingWrites::reserve(uint64_t size) {
  if (size > kStagingHalfSize - bytes_used_) {
    try {
      if (other_half_sent_) other_half_sent_->synchronize();
    } catch (const std::exception&) {
      // It is kept for flush(). Device::run() would take out_of_memory for this write's own, and just try again.
      failure_ = std::current_exception();
      return std::nullopt;
    }
    other_half_sent_ = queue_->record();
    trace::kept("event", other_half_sent_->handle);
    current_half_ = 1 - current_half_;
    bytes_used_ = 0;
  }
  const uint64_t offset = current_half_ * kStagingHalfSize + bytes_used_;
  bytes_used_ += round_up(size, 256);  // so that each copy starts well aligned
  return offset;
}

void PendingWrites::wait_locked() noexcept {
  try {
    // At most a mebibyte is on its way, so a wait that spins is short.
    if (bytes_used_ > 0) queue_->synchronize();
  } catch (const std::exception&) {
    if (!failure_) failure_ = std::current_exception();
  }
  other_half_sent_.reset();
  current_half_ = 0;
  bytes_used_ = 0;
  needs_flush_ = bool(failure_);
}

void PendingWrites::flush() {
  const std::lock_guard lock(mutex_);
  wait_locked();
  needs_flush_ = false;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void PendingWrites::wait() noexcept {
  if (is_empty()) return;
  const std::lock_guard lock(mutex_);
  wait_locked();
}

void PendingWrites::trim() noexcept {
  const std::lock_guard lock(mutex_);
  wait_locked();
  staging_.reset();
}

}  // namespace shim::runtime
