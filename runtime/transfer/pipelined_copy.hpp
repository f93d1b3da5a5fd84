// A large copy between pageable memory and a GPU, through a ring of pinned memory. For a write, host threads fill the
// ring while the device empties it. For a read, the device fills it and the threads empty it.
#pragma once

#include <atomic>
#include <mutex>

#include "backends/backend.hpp"
#include "runtime/transfer/routes.hpp"

namespace shim::runtime {

class HostCopier;

// A write or a read.
struct HostTransfer {
  bool to_device;
  backend::DeviceAddress device;
  std::byte* host;
  uint64_t size;
};

// A device's one ring, which serves one copy at a time.
class CopyPipeline {
 public:
  CopyPipeline(backend::Device& device, const TransferThresholds& thresholds);
  ~CopyPipeline();

  // Call within Device::run(). It returns when the copy is done. Even after a failure, no thread touches the host
  // memory once it has returned.
  //
  // False if it copied nothing: the ring is busy, is not yet worth pinning or cannot be pinned, or there is no core for
  // a helper thread.
  bool try_copy(const HostTransfer& transfer);
  // Call within Device::run(). True if the ring is pinned and free. If there is none yet, `bytes` count towards it.
  bool try_prepare(uint64_t bytes);

  uint64_t pinned_bytes() const { return pinned_bytes_; }
  // Frees the ring, unless it is in use.
  void trim() noexcept;

 private:
  bool try_make_ring(uint64_t size);

  backend::Device& device_;
  const TransferThresholds& thresholds_;
  std::mutex mutex_;
  std::unique_ptr<backend::Memory> ring_;
  std::unique_ptr<backend::Queue> queue_;
  std::unique_ptr<HostCopier> host_copier_;
  uint64_t bytes_without_ring_ = 0;  // of the copies that went to the driver because there was no ring yet
  std::atomic<uint64_t> pinned_bytes_{0};
};

}  // namespace shim::runtime
