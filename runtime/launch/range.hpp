// The sizes of a launch, as the caller gave them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace shim::runtime {

// It has the layout of gpushim_range, so that a launch reads the caller's struct and copies nothing.
struct [[gnu::may_alias]] Range {
  static constexpr uint16_t kRoundUp = 1, kGrid = 2, kCooperative = 4, kLargestGrid = 8;
  // The global size may be raised to a multiple of the work-group size.
  bool round_up() const { return (flags & kRoundUp) != 0; }
  // `global` counts work-groups, as CUDA's grid does.
  bool grid() const { return (flags & kGrid) != 0; }

  bool cooperative() const { return (flags & kCooperative) != 0; }
  // `global` is ignored, and there are as many work-groups as the device can run at once.
  bool largest_grid() const { return (flags & kLargestGrid) != 0; }

  // The caller's struct may end before `cluster`. So only these two read that, and a Range is not copied otherwise.
  uint64_t cluster_along(size_t axis) const { return struct_size >= sizeof(Range) ? cluster[axis] : 0; }
  Range copy() const {
    Range whole{};
    std::memcpy(&whole, this, std::min<size_t>(struct_size, sizeof(Range)));
    return whole;
  }

  uint32_t struct_size;
  uint16_t dimensions;
  uint16_t flags;
  uint64_t global[3], local[3], offset[3];
  uint64_t shared_bytes;
  uint64_t cluster[3];
};

}  // namespace shim::runtime
