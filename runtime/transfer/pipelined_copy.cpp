#include "runtime/transfer/pipelined_copy.hpp"

#include <algorithm>
#include <deque>

#include "runtime/transfer/host_copier.hpp"
#include "runtime/transfer/staging.hpp"
#include "support/error.hpp"
#include "support/trace/trace.hpp"

namespace shim::runtime {
namespace {

// A host thread copies one chunk at a time, and the device a batch of them.
constexpr uint64_t kMinBatchChunks = 2, kMaxBatchChunks = 32;

// The device's half: queues asynchronous copies between the ring and device memory. Only the caller's thread uses it.
class DeviceCopier {
 public:
  DeviceCopier(const HostTransfer& transfer, const HostCopier& host, backend::Queue& queue)
      : transfer_(transfer), host_(host), queue_(queue) {}

  uint64_t chunks_done() const { return chunks_done_; }

  // Queues the next batch, unless it would pass `allowed_end`.
  bool try_enqueue_batch(uint64_t allowed_end) {
    const uint64_t end = end_of_next_batch(allowed_end);
    if (end == chunks_queued_ || end > allowed_end) return false;
    enqueue_until(end);
    return true;
  }

  // False unless the oldest batch has finished.
  bool try_retire_batch() {
    if (in_flight_.empty() || !in_flight_.front().finished->wait(0)) return false;
    chunks_done_ = in_flight_.front().end;
    in_flight_.pop_front();
    return true;
  }

 private:
  struct Batch {
    std::unique_ptr<backend::Event> finished;
    uint64_t end;
  };

  uint64_t end_of_next_batch(uint64_t allowed_end) const {
    // Batches are short near both ends of the transfer, where one half waits for the other.
    const uint64_t from_nearer_end = std::min(chunks_queued_, host_.chunk_count() - chunks_queued_);
    // A write gains nothing by holding back chunks that are ready.
    const uint64_t ready = transfer_.to_device ? allowed_end - chunks_queued_ : 0;
    const uint64_t length = std::clamp(std::max(from_nearer_end / 2, ready), kMinBatchChunks, kMaxBatchChunks);
    const uint64_t end_of_ring = round_up(chunks_queued_ + 1, kRingSlots);  // a batch cannot wrap around
    return std::min({chunks_queued_ + length, host_.chunk_count(), end_of_ring});
  }

  void enqueue_until(uint64_t end) {
    const uint64_t offset = chunks_queued_ * kChunkSize;
    const uint64_t size = std::min(end * kChunkSize, transfer_.size) - offset;
    const backend::DeviceAddress address{transfer_.device.memory, transfer_.device.offset + offset};
    if (transfer_.to_device) {
      queue_.write(address, host_.slot_of(chunks_queued_), size, /*wait=*/false);
    } else {
      queue_.read(host_.slot_of(chunks_queued_), address, size, /*wait=*/false);
    }
    chunks_queued_ = end;
    in_flight_.push_back({queue_.record(), end});
  }

  const HostTransfer& transfer_;
  const HostCopier& host_;
  backend::Queue& queue_;
  uint64_t chunks_queued_ = 0, chunks_done_ = 0;
  std::deque<Batch> in_flight_;
};

void run_both_halves(const HostTransfer& transfer, HostCopier& host, backend::Queue& queue) {
  DeviceCopier device(transfer, host, queue);
  // The half that fills the ring may be a whole ring ahead of the other. The half that empties it may not be ahead.
  const uint64_t host_lead = transfer.to_device ? kRingSlots : 0;
  const uint64_t device_lead = kRingSlots - host_lead;
  host.allow_until(host_lead);
  device.try_enqueue_batch(device_lead);  // so that a read's device works while the threads wake
  host.start_helpers();

  SpinBackoff backoff;
  while (device.chunks_done() < host.chunk_count() || host.chunks_done() < host.chunk_count()) {
    const bool has_enqueued = device.try_enqueue_batch(host.chunks_done() + device_lead);
    const bool has_retired = device.try_retire_batch();
    if (has_retired) host.allow_until(device.chunks_done() + host_lead);
    if (has_enqueued || has_retired || host.copy_next_chunk()) {
      backoff.reset();
    } else {
      backoff.pause();
    }
  }
}

}  // namespace

CopyPipeline::CopyPipeline(backend::Device& device, const TransferThresholds& thresholds)
    : device_(device), thresholds_(thresholds) {}

CopyPipeline::~CopyPipeline() = default;

bool CopyPipeline::try_copy(const HostTransfer& transfer) {
  if (max_helper_threads() == 0) return false;
  // A second copy does not wait for the ring, since the first may be a thousand times as long.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  if (!ring_ && !try_make_ring(transfer.size)) return false;

  host_copier_->begin(transfer, ring_->host);
  try {
    run_both_halves(transfer, *host_copier_, *queue_);
  } catch (...) {
    host_copier_->end();
    queue_->finish();  // so that the ring is free
    throw;
  }
  host_copier_->end();
  return true;
}

bool CopyPipeline::try_prepare(uint64_t bytes) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock && (ring_ || try_make_ring(bytes));
}

bool CopyPipeline::try_make_ring(uint64_t size) {
  bytes_without_ring_ += size;
  if (!is_ring_worth_pinning(thresholds_, bytes_without_ring_)) return false;
  bytes_without_ring_ = 0;  // so that pinning, if it fails, is not tried again at every copy
  if (!queue_) {
    queue_ = device_.new_queue(false);
    trace::kept("queue", queue_->handle);
  }
  if (!host_copier_) host_copier_ = std::make_unique<HostCopier>();
  ring_ = try_allocate_pinned(device_, kRingSize);
  if (ring_) pinned_bytes_ = kRingSize;
  return ring_ != nullptr;
}

void CopyPipeline::trim() noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  ring_.reset();
  pinned_bytes_ = 0;
}

}  // namespace shim::runtime
