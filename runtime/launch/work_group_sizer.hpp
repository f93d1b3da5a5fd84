// Turns a launch's range into a launch configuration: it chooses a work-group size if none is given, and checks all
// sizes against the limits of the kernel and the device.
#pragma once

#include <atomic>

#include "runtime/device.hpp"
#include "runtime/launch/range.hpp"

namespace shim::runtime {

class WorkGroupSizer {
 public:
  WorkGroupSizer(Device& device, const backend::Kernel& kernel);

  // False if the range has no work-items. Fails with invalid_argument or limit_exceeded.
  bool configure(const Range& range, backend::LaunchConfig& config) const {
    // Most launches have one dimension, and the same sizes as the one before.
    const CachedLaunch cached{cached_.load(std::memory_order_relaxed)};
    if (!is_cacheable(range) || !cached.matches(range)) return configure_uncached(range, config);

    const uint64_t items = range.global[0], local = cached.local_size();
    const bool driver_chooses = local == 0;
    const uint64_t unused_axis = driver_chooses ? 0 : 1;
    config.dimensions = 1;  // field by field, because GCC would clear the whole with a slow string instruction
    config.attributes = {};
    config.global = {items, 1, 1};
    config.local = {local, unused_axis, unused_axis};
    config.groups = {driver_chooses ? 0 : (items - 1) / local + 1, unused_axis, unused_axis};
    config.offset = {};
    config.shared_bytes = 0;
    return true;
  }

  // How many of the range's work-groups the device can run at once. The global size is ignored.
  uint64_t resident_groups(const Range& range) const;

 private:
  // The sizes of a one-dimensional launch that passed the checks. They are packed into one word, so that threads can
  // share them with no lock.
  struct CachedLaunch {
    static constexpr uint64_t kLocalSizeBits = 0xFFFF;
    static constexpr uint64_t kLocalWasGiven = 1 << 16;
    static constexpr int kGlobalSizeShift = 17;

    static bool can_hold(uint64_t global, uint64_t local) {
      return global >> (64 - kGlobalSizeShift) == 0 && local <= kLocalSizeBits;
    }
    static CachedLaunch of(uint64_t global, uint64_t local, bool local_was_given) {
      return {global << kGlobalSizeShift | (local_was_given ? kLocalWasGiven : 0) | local};
    }

    uint64_t local_size() const { return bits & kLocalSizeBits; }
    bool matches(const Range& range) const {
      const uint64_t given_local = (bits & kLocalWasGiven) != 0 ? local_size() : 0;
      return bits != 0 && bits >> kGlobalSizeShift == range.global[0] && given_local == range.local[0];
    }

    uint64_t bits;  // 0 for none
  };

  static bool is_cacheable(const Range& range) {
    return range.dimensions == 1 && range.flags == 0 &&
           (range.offset[0] | range.shared_bytes | range.cluster_along(0)) == 0;
  }

  bool configure_uncached(const Range& range, backend::LaunchConfig& config) const;
  backend::LaunchConfig read_range(const Range& range) const;
  std::array<uint8_t, 3> read_cluster(const Range& range) const;
  Size3 cluster_of(const backend::LaunchConfig& config) const;
  void check_language_features(const Range& range, const backend::LaunchConfig& config) const;
  uint64_t count_resident(const Range& range, backend::LaunchConfig& config) const;
  void size_largest_grid(const Range& range, backend::LaunchConfig& config) const;
  Size3 default_local_size(const Range& range, const backend::LaunchConfig& config) const;
  Size3 choose_local_size(const Size3& global, bool must_divide) const;
  uint64_t best_divisor(uint64_t items, uint64_t preferred, uint64_t max_size, uint64_t max_groups) const;
  void check_local_size(const backend::LaunchConfig& config) const;
  void count_groups(const Range& range, uint32_t axis, backend::LaunchConfig& config) const;
  void check_whole_clusters(uint64_t groups, uint64_t cluster, uint32_t axis) const;
  bool has_partial_groups(const Range& range) const;
  bool needs_divisor(const Range& range) const;
  [[noreturn]] void fail_for_overflow(uint32_t axis) const;
  const std::string& name() const { return kernel_.signature->name; }

  Device& device_;
  const backend::Kernel& kernel_;
  const Size3 required_local_;  // zeros unless the kernel requires a work-group size
  const uint64_t max_group_items_;
  const backend::GroupLimits max_groups_;
  mutable std::atomic<uint64_t> cached_{0};  // the bits of the latest CachedLaunch
};

}  // namespace shim::runtime
