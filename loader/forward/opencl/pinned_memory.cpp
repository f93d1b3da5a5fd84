// A sorted map of address ranges.
#include "loader/forward/opencl/pinned_memory.hpp"

#include <map>

#include "support/once.hpp"

namespace shim::forward::opencl {
namespace {

// The size at each start, with the highest start first.
using PinnedRanges = std::map<uintptr_t, size_t, std::greater<>>;

PinnedRanges& pinned_ranges() {
  static auto& ranges = *new PinnedRanges;
  return ranges;
}

}  // namespace

void remember_pinned(const void* start, size_t size) {
  const std::lock_guard lock(process_mutex<PinnedRanges>());
  pinned_ranges()[reinterpret_cast<uintptr_t>(start)] = size;
}

void forget_pinned(const void* start) {
  const std::lock_guard lock(process_mutex<PinnedRanges>());
  pinned_ranges().erase(reinterpret_cast<uintptr_t>(start));
}

trace::HostMemory kind_of_host_memory(const void* pointer) {
  const std::lock_guard lock(process_mutex<PinnedRanges>());
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const auto range = pinned_ranges().lower_bound(address);
  const bool is_inside = range != pinned_ranges().end() && address - range->first < range->second;
  return is_inside ? trace::HostMemory::pinned : trace::HostMemory::pageable;
}

}  // namespace shim::forward::opencl
