// A launch's attributes, in the form in which the driver takes them for a launch and for a graph's node.
#pragma once

#include "backends/backend.hpp"
#include "loader/cuda/types.hpp"

namespace shim::cuda {

class AttributeList {
 public:
  explicit AttributeList(const backend::LaunchAttributes& attributes) {
    const auto& cluster = attributes.cluster;
    if (attributes.is_cooperative) add({CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {{1}}});
    if (cluster[0] != 0) add({CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {{cluster[0], cluster[1], cluster[2]}}});
  }

  std::span<const LaunchAttribute> items() const { return {items_.data(), count_}; }

  // The result points into this list.
  ExtendedLaunch launch_of(const Size3& grid, const Size3& block, uint64_t shared_bytes, CUstream stream) {
    return {unsigned(grid[0]),      unsigned(grid[1]),
            unsigned(grid[2]),      unsigned(block[0]),
            unsigned(block[1]),     unsigned(block[2]),
            unsigned(shared_bytes), stream,
            items_.data(),          count_};
  }

 private:
  void add(const LaunchAttribute& attribute) {
    items_[count_] = attribute;
    ++count_;
  }

  std::array<LaunchAttribute, 2> items_{};
  unsigned count_ = 0;
};

}  // namespace shim::cuda
