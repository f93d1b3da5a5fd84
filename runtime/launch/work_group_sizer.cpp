#include "runtime/launch/work_group_sizer.hpp"

#include <algorithm>
#include <bit>

namespace shim::runtime {
namespace {

// This fills a GPU's compute units on every architecture so far, and leaves room for several work-groups on each.
constexpr uint64_t kPreferredGroupItems = 256;

// Such as "16 x 16".
std::string text_of(const Size3& sizes, uint32_t dimensions) {
  std::string text = format("{}", sizes[0]);
  for (uint32_t axis = 1; axis < 3; ++axis) {
    if (axis < dimensions || sizes[axis] > 1 || sizes[2] > 1) text += format(" x {}", sizes[axis]);
  }
  return text;
}

// UINT64_MAX if it overflows.
uint64_t product(const Size3& sizes) {
  uint64_t result = 0;
  const bool overflow =
      __builtin_mul_overflow(sizes[0], sizes[1], &result) || __builtin_mul_overflow(result, sizes[2], &result);
  return overflow ? UINT64_MAX : result;
}

// read_range() makes sure that the caller gave every axis or none.
bool has_local_size(const Range& range) { return range.local[0] != 0; }

Size3 given_global_size(const Range& range) {
  Size3 global{1, 1, 1};
  std::copy_n(range.global, range.dimensions, global.begin());
  return global;
}

}  // namespace

WorkGroupSizer::WorkGroupSizer(Device& device, const backend::Kernel& kernel)
    : device_(device),
      kernel_(kernel),
      required_local_(kernel.signature->required_local),
      max_group_items_(std::max<uint64_t>(std::min(kernel.max_local_items, device.info.max_local_items), 1)),
      max_groups_(
          kernel.group_limits.value_or(backend::GroupLimits{device.info.max_groups, device.info.max_total_groups})) {}

bool WorkGroupSizer::configure_uncached(const Range& range, backend::LaunchConfig& config) const {
  config = read_range(range);
  if (!range.largest_grid() && product(config.global) == 0) return false;
  check_language_features(range, config);
  if (range.largest_grid()) {
    size_largest_grid(range, config);
    return true;
  }

  if (!has_local_size(range)) config.local = default_local_size(range, config);
  const bool driver_chooses = config.local[0] == 0;
  if (!driver_chooses) check_local_size(config);
  for (uint32_t axis = 0; axis < 3; ++axis) {
    if (!driver_chooses) count_groups(range, axis, config);
    if (config.offset[axis] > UINT64_MAX - config.global[axis]) fail_for_overflow(axis);
  }
  if (product(config.groups) > max_groups_.total) {
    fail(Status::limit_exceeded, "{}: {} work-groups are more than the {} that {} allows", name(),
         text_of(config.groups, range.dimensions), max_groups_.total, device_.title());
  }

  const bool is_plain = is_cacheable(range) && config.dimensions == 1 && !config.attributes.any();
  if (is_plain && CachedLaunch::can_hold(config.global[0], config.local[0])) {
    const CachedLaunch launch = CachedLaunch::of(config.global[0], config.local[0], has_local_size(range));
    cached_.store(launch.bits, std::memory_order_relaxed);
  }
  return true;
}

// The sizes as they were given, with 1 for the unused axes.
backend::LaunchConfig WorkGroupSizer::read_range(const Range& range) const {
  if (range.dimensions < 1 || range.dimensions > 3) {
    fail(Status::invalid_argument, "{}: a launch has 1 to 3 dimensions, not {}", name(), range.dimensions);
  }
  backend::LaunchConfig config{range.dimensions, {}, {1, 1, 1}, {1, 1, 1}, {}, {}, range.shared_bytes};
  config.attributes = {read_cluster(range), range.cooperative() || kernel_.signature->syncs_grid};
  uint32_t local_axes_given = 0;
  for (uint32_t axis = 0; axis < range.dimensions; ++axis) {
    config.global[axis] = range.global[axis];
    config.local[axis] = range.local[axis];
    config.offset[axis] = range.offset[axis];
    if (range.local[axis] != 0) ++local_axes_given;
  }
  // A grid counts work-groups, so it means nothing without their size.
  const bool may_leave_out = !range.grid() || range.largest_grid() || required_local_[0] != 0;
  if (local_axes_given != range.dimensions && !(local_axes_given == 0 && may_leave_out)) {
    fail(Status::invalid_argument, "{}: the local size {} has a zero; give a size for every axis{}", name(),
         text_of(config.local, range.dimensions), range.grid() ? " of the block" : ", or none to have it chosen");
  }
  return config;
}

// Zeros if the launch gives none, or gives the one that the kernel declares.
std::array<uint8_t, 3> WorkGroupSizer::read_cluster(const Range& range) const {
  constexpr uint64_t kMaxClusterGroups = 16;  // on every GPU so far
  Size3 given{1, 1, 1};
  bool is_given = false;
  for (uint32_t axis = 0; axis < range.dimensions; ++axis) {
    given[axis] = range.cluster_along(axis);
    is_given |= given[axis] != 0;
  }
  if (!is_given) return {};
  const std::string text = text_of(given, range.dimensions);
  const Size3& required = kernel_.required_cluster;
  if (product(given) == 0) {
    fail(Status::invalid_argument, "{}: the cluster size {} has a zero; give a size for every axis", name(), text);
  }
  if (required[0] != 0 && given != required) {
    fail(Status::invalid_argument, "{} declares the cluster size {}, and was given {}", name(),
         text_of(required, range.dimensions), text);
  }
  if (required[0] != 0 || (product(given) == 1 && !kernel_.has_clusters)) return {};
  if (!kernel_.has_clusters) {
    fail(Status::unsupported, "{}: clusters need CUDA and sm_90 or later, and the device is {}", name(),
         device_.title());
  }
  if (product(given) > kMaxClusterGroups) {
    fail(Status::limit_exceeded, "{}: a cluster of {} work-groups is more than the {} that a GPU allows", name(), text,
         kMaxClusterGroups);
  }
  return {uint8_t(given[0]), uint8_t(given[1]), uint8_t(given[2])};
}

// Whether it was given or declared. With no clusters, it is 1 along each axis.
Size3 WorkGroupSizer::cluster_of(const backend::LaunchConfig& config) const {
  const Size3 cluster = kernel_.cluster_size(config.attributes);
  return cluster[0] != 0 ? cluster : Size3{1, 1, 1};
}

uint64_t WorkGroupSizer::resident_groups(const Range& range) const {
  backend::LaunchConfig config = read_range(range);
  return count_resident(range, config);
}

// Sets the local size, if the range gives none.
uint64_t WorkGroupSizer::count_resident(const Range& range, backend::LaunchConfig& config) const {
  if (!has_local_size(range)) {
    const Size3 preferred{std::min(kPreferredGroupItems, max_group_items_), 1, 1};
    config.local = required_local_[0] != 0 ? required_local_ : preferred;
  }
  check_local_size(config);
  return device_.run([&] { return kernel_.resident_groups(config); });
}

// The grid is one row of clusters.
void WorkGroupSizer::size_largest_grid(const Range& range, backend::LaunchConfig& config) const {
  const uint64_t count = count_resident(range, config);
  if (count == 0) {
    fail(Status::limit_exceeded, "{}: {} has no room for one work-group or cluster of this size", name(),
         device_.title());
  }
  const Size3 cluster = cluster_of(config);
  config.groups = {count / (cluster[1] * cluster[2]), cluster[1], cluster[2]};
  for (size_t axis = 0; axis < 3; ++axis) config.global[axis] = config.groups[axis] * config.local[axis];
}

void WorkGroupSizer::check_language_features(const Range& range, const backend::LaunchConfig& config) const {
  if (kernel_.is_opencl_c && (range.cooperative() || range.largest_grid() || config.attributes.cluster[0] != 0)) {
    fail(Status::unsupported, "{} is launched as OpenCL C, which has no cooperative launch, largest grid or clusters",
         name());
  }
  if (kernel_.is_opencl_c && config.shared_bytes != 0) {
    fail(Status::invalid_argument,
         "{} is OpenCL C, which takes local memory through `local` parameters, not shared_bytes", name());
  }
  if (!kernel_.is_opencl_c && config.offset != Size3{}) {
    fail(Status::invalid_argument, "{}: only OpenCL C has a global offset", name());
  }
}

// Whether the last work-group along an axis may be cut short, so that exactly the global size runs.
bool WorkGroupSizer::has_partial_groups(const Range& range) const {
  return kernel_.allows_partial_groups && !has_local_size(range) && !range.round_up();
}

// Whether the work-group size has to divide the number of work-items, since none may be added or left out.
bool WorkGroupSizer::needs_divisor(const Range& range) const { return !range.round_up() && !has_partial_groups(range); }

// For a launch that gives none. Zeros leave the choice to the driver.
Size3 WorkGroupSizer::default_local_size(const Range& range, const backend::LaunchConfig& config) const {
  if (required_local_[0] != 0) return required_local_;
  // The work-groups must come in whole clusters, so the size is chosen for one work-group of each.
  Size3 global = config.global;
  const Size3 cluster = cluster_of(config);
  for (size_t axis = 0; axis < 3; ++axis) {
    if (cluster[axis] == 1) continue;
    if (global[axis] % cluster[axis] != 0 && needs_divisor(range)) {
      fail(
          Status::invalid_argument,
          "{}: the global size {} cannot be shared out among clusters of {} work-groups; change it, or ask to round up",
          name(), text_of(config.global, range.dimensions), text_of(cluster, range.dimensions));
    }
    global[axis] = (global[axis] - 1) / cluster[axis] + 1;
  }
  // A driver may choose more work-groups than it can count, unless there are few work-items.
  const bool driver_chooses = range.dimensions <= device_.info.chooses_local_up_to && !range.round_up() &&
                              product(global) <= device_.info.max_total_groups;
  if (driver_chooses) return {};
  return choose_local_size(global, needs_divisor(range));
}

// Sets the number of work-groups along the axis, and the global size in work-items.
void WorkGroupSizer::count_groups(const Range& range, uint32_t axis, backend::LaunchConfig& config) const {
  const uint64_t given = config.global[axis], local = config.local[axis];
  const bool counts_groups = range.grid() && axis < range.dimensions;
  // The test for 1 only saves a division.
  const uint64_t needed = counts_groups || local == 1 ? given : (given - 1) / local + 1;
  const uint64_t cluster = cluster_of(config)[axis];
  const uint64_t groups = range.round_up() && needed <= max_groups_.along[axis] ? round_up(needed, cluster) : needed;
  uint64_t covered = 0;
  const bool overflows = __builtin_mul_overflow(groups, local, &covered);

  const bool must_divide = !range.grid() && needs_divisor(range);
  if (must_divide && !overflows && covered != given) {
    fail(Status::invalid_argument,
         "{}: the {}local size {} does not divide the global size {}; change one, or ask to round up", name(),
         has_local_size(range) ? "" : "kernel's required ", text_of(config.local, range.dimensions),
         text_of(given_global_size(range), range.dimensions));
  }
  if (groups > max_groups_.along[axis]) {
    const bool chose_divisor = !has_local_size(range) && needs_divisor(range);
    fail(Status::limit_exceeded, "{}: {} work-groups of {} along axis {} are more than the {} that {} allows{}", name(),
         groups, local, axis, max_groups_.along[axis], device_.title(),
         chose_divisor ? "; give a size with a larger divisor, or ask to round up" : "");
  }
  if (overflows) fail_for_overflow(axis);
  if (cluster != 1) check_whole_clusters(groups, cluster, axis);

  config.groups[axis] = groups;
  config.global[axis] = has_partial_groups(range) ? given : covered;
  // A kernel's required work-group size may have more axes than the range.
  if (axis >= config.dimensions && local > 1) config.dimensions = axis + 1;
}

void WorkGroupSizer::check_whole_clusters(uint64_t groups, uint64_t cluster, uint32_t axis) const {
  if (groups % cluster == 0) return;
  fail(Status::invalid_argument,
       "{}: {} work-groups along axis {} are not a multiple of the cluster size {}; change one, or ask to round up",
       name(), groups, axis, cluster);
}

void WorkGroupSizer::fail_for_overflow(uint32_t axis) const {
  fail(Status::invalid_argument, "{}: the ids along axis {} would overflow 64 bits", name(), axis);
}

void WorkGroupSizer::check_local_size(const backend::LaunchConfig& config) const {
  if (required_local_[0] != 0 && config.local != required_local_) {
    fail(Status::invalid_argument, "{} requires the local size {}, and was given {}", name(),
         text_of(required_local_, config.dimensions), text_of(config.local, config.dimensions));
  }
  const uint64_t max_items = std::max(max_group_items_, kernel_.max_explicit_local_items);
  if (product(config.local) > max_items) {
    fail(Status::limit_exceeded, "{}: the local size {} is {} work-items, and this kernel allows {} on {}", name(),
         text_of(config.local, config.dimensions), product(config.local), max_items, device_.title());
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    if (config.local[axis] > device_.info.max_local_size[axis]) {
      fail(Status::limit_exceeded, "{}: the local size is {} along axis {}, and {} allows {}", name(),
           config.local[axis], axis, device_.title(), device_.info.max_local_size[axis]);
    }
  }
}

// Shares a work-group's items out among the axes. Neighbours along the first axis mostly touch neighbouring memory, so
// that axis is served first.
Size3 WorkGroupSizer::choose_local_size(const Size3& global, bool must_divide) const {
  const backend::DeviceInfo& info = device_.info;
  // A CUDA grid has few work-groups along y and z. An axis that needs large work-groups to fit is served before all.
  std::array<size_t, 3> axes{0, 1, 2};
  std::partition(axes.begin(), axes.end(), [&](size_t axis) { return global[axis] > info.max_groups[axis]; });

  Size3 local{1, 1, 1};
  uint64_t items_allowed = max_group_items_, items_wanted = std::min(kPreferredGroupItems, max_group_items_);
  for (const size_t axis : axes) {
    const uint64_t items = global[axis], max_size = std::min(items_allowed, info.max_local_size[axis]);
    if (must_divide) {
      local[axis] = best_divisor(items, items_wanted, max_size, info.max_groups[axis]);
    } else {
      const uint64_t min_size = (items - 1) / info.max_groups[axis] + 1;
      const uint64_t power_of_two = std::bit_ceil(std::min(items, items_wanted));
      local[axis] = std::min(std::max(power_of_two, min_size), max_size);
    }
    items_allowed /= local[axis];
    items_wanted = std::max<uint64_t>(items_wanted / local[axis], 1);
  }
  return local;
}

// The divisor of `items` that leaves the fewest lanes of a warp idle, and of those the nearest to the preferred size.
uint64_t WorkGroupSizer::best_divisor(uint64_t items, uint64_t preferred, uint64_t max_size,
                                      uint64_t max_groups) const {
  preferred = std::min({preferred, max_size, items});
  const uint64_t min_size = (items - 1) / max_groups + 1;
  if (preferred >= min_size && items % preferred == 0) return preferred;

  uint64_t best = 1;
  double best_score = 0;
  const uint64_t last_size = std::min({max_size, items, 4 * std::max(preferred, min_size)});
  for (uint64_t size = min_size; size <= last_size; ++size) {
    if (items % size != 0) continue;
    const double lanes_used = double(size) / double(round_up(size, kernel_.local_multiple));
    const double nearness = double(std::min(size, preferred)) / double(std::max(size, preferred));
    const double score = lanes_used * (3 + nearness);
    if (score <= best_score) continue;
    best = size;
    best_score = score;
  }
  if (best_score > 0 || min_size == 1) return best;

  // No size near the preferred one gives few enough work-groups, so take the largest divisor that is allowed.
  uint64_t largest = max_size;
  while (items % largest != 0) --largest;
  return largest;
}

}  // namespace shim::runtime
