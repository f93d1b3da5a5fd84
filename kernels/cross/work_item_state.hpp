// The work-item state: the 64-bit values that get_global_id() and the other work-item functions return. The code in
// existing bundles depends on every number here.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace shim::cross {

// The index at which each field starts. Every field but kDimensions has three values, for x, y and z.
// builtins/work_items.cl and the templates in entry_points/ repeat these numbers.
enum WorkItemField : size_t {
  kGlobalId = 0,
  kGlobalSize = 3,
  kGlobalOffset = 6,
  kLocalId = 9,
  kLocalSize = 12,
  kGroupId = 15,
  kGroupCount = 18,
  kDimensions = 21,
  kWorkItemFields = 22  // the number of values in all
};

// Whether the value at `index` is the x, y or z of that field.
constexpr bool is_axis_of(WorkItemField field, size_t index) { return index >= field && index < field + 3; }

// A CUDA grid has at most 65535 blocks along y and z, so a larger launch is cut into several grids, called slices. A
// PTX entry point gets the ids of its slice's first work-group in two bit fields of its last argument, above the number
// of dimensions. These are the positions of the two fields, and the width of each.
inline constexpr int kFirstGroupYShift = 2;
inline constexpr int kFirstGroupZShift = 33;
inline constexpr int kFirstGroupBits = 31;

// The maximum work-group size on the host.
inline constexpr uint64_t kMaxWorkGroupSize = 1024;
// A value that lives across a barrier is kept in an array with one slot for each work-item. The padding keeps those
// arrays from all mapping to the same sets of the CPU's cache.
inline constexpr uint64_t kFrameSlots = kMaxWorkGroupSize + 16;

// A warp is this many consecutive work-items, on the host too. A lane is a position in it.
inline constexpr size_t kWarpSize = 32;

// On the host, sub-group and work-group functions pass values through this. It ends where the work-group's frames
// start. builtins/sub_groups/exchange.cl repeats it, and passes/sub_groups.hpp explains waits and their ranks.
struct Exchange {
  std::array<uint64_t, kMaxWorkGroupSize> offers;  // what each work-item gives the others

  // The backend sets these when some lanes of a warp go on from a wait.
  std::array<uint64_t, kWarpSize> received;     // a copy of that warp's offers
  std::array<uint64_t, 2 * kWarpSize> scratch;  // for the kernel's own use
  uint32_t members;                             // the mask of the lanes that go on
  uint32_t ballot;                              // the mask of the members whose offer has bit 0 set

  // It sets these when the work-group goes on from a barrier.
  std::array<uint32_t, kMaxWorkGroupSize / kWarpSize> live_lanes;  // each warp's mask of the lanes that have not ended
  uint32_t first_live_item;

  std::array<uint32_t, 29> unused;                // it aligns the arrays to cache lines
  std::array<uint32_t, kMaxWorkGroupSize> ranks;  // of the wait that each work-item has reached, or 0
};

}  // namespace shim::cross
