// A kernel that runs on the host's threads. kernel.cpp explains how its work-groups run.
#pragma once

#include <span>
#include <vector>

#include "backends/host/queue.hpp"
#include "kernels/cross/compiled.hpp"
#include "support/os/machine.hpp"

namespace shim::host {

// The local memory that one work-group may use.
inline constexpr uint64_t kLocalMemory = 1 << 20;

class Kernel final : public backend::Kernel {
 public:
  // `loops` has the address of each region's work-item loop, in the first copy of the code. `copy_offsets` has the
  // distance from that copy to each worker's own, and must outlive the kernel.
  Kernel(const cross::Kernel& compiled, const Signature& kernel_signature, std::vector<std::byte*> loops,
         std::span<const uint64_t> copy_offsets);

  void launch(backend::Queue& queue, const backend::LaunchConfig& config,
              std::span<backend::Argument> arguments) override;

 private:
  class LaunchJob;

  const bool uses_groups_;
  const bool uses_exchange_;
  const uint64_t lanes_;
  const std::vector<std::byte*> loops_;
  const std::span<const uint64_t> copy_offsets_;
  // Each worker has `scratch_stride_` bytes of `scratch_`. The `local` arguments come first, then the exchange if the
  // kernel uses it, and then the frames.
  const uint64_t frames_offset_;
  const uint64_t scratch_stride_;
  const machine::Pages scratch_;
};

}  // namespace shim::host
