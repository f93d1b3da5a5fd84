// Turns the sizes that a launch asks for into sizes that the kernel and the device allow.
#pragma once

#include <atomic>

#include "runtime/device.hpp"

namespace shim::runtime {

// The fields of gpushim_range.
struct Range {
  uint32_t dimensions;
  bool round_up;
  bool grid;
  Size3 global, local, offset;
  uint64_t shared_bytes;
};

class Shaper {
 public:
  Shaper(const Device& device, const backend::Kernel& kernel);

  // False if there is nothing to run. Fails with invalid_argument or limit_exceeded.
  bool shape(const Range& range, backend::Shape& shape) const;

 private:
  Size3 choose_local(const backend::Shape& shape, bool must_divide) const;
  uint64_t best_divisor(uint64_t items, uint64_t preferred, uint64_t most, uint64_t most_groups) const;
  void check_local(const backend::Shape& shape) const;

  const Device& device_;
  const backend::Kernel& kernel_;
  const Size3 required_;
  const uint64_t most_items_;
  // The latest 1-D size that needed a search, shifted left by 16 bits, with the local size that was found.
  mutable std::atomic<uint64_t> remembered_{0};
};

}  // namespace shim::runtime
