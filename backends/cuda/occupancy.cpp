// How many of a kernel's blocks fit on the GPU at once, by the driver's occupancy calculator.
#include "backends/cuda/kernel.hpp"
#include "backends/cuda/launch_attributes.hpp"
#include "loader/cuda/attributes.hpp"

namespace shim::cuda {

uint64_t Kernel::resident_groups(const backend::LaunchConfig& config) const {
  if (config.shared_bytes > device_.local_memory) return 0;
  if (local_memory + config.shared_bytes > kDefaultSharedMemoryLimit) raise_shared_memory_limit(config.shared_bytes);
  const ScopedContext scope(context_);
  const Size3& block = config.local;
  const Size3 cluster = cluster_size(config.attributes);
  int count = 0;
  if (cluster[0] == 0) {
    context_.call(cu_.cuOccupancyMaxActiveBlocksPerMultiprocessor, &count, function_,
                  int(block[0] * block[1] * block[2]), size_t(config.shared_bytes));
    return uint64_t(count) * device_.compute_units;
  }

  // A cluster must lie within one group of multiprocessors, so some of those may stay empty.
  allow_cluster(cluster);
  AttributeList list({config.attributes.cluster, false});
  const ExtendedLaunch launch = list.launch_of(cluster, block, config.shared_bytes, nullptr);
  context_.call(cu_.cuOccupancyMaxActiveClusters, &count, function_, &launch);
  return uint64_t(count) * cluster[0] * cluster[1] * cluster[2];
}

// Of the block sizes that fill the GPU equally well it takes the largest, as cuOccupancyMaxPotentialBlockSize does.
backend::Occupancy Kernel::occupancy() const {
  int items_per_unit = 0;
  context_.call(cu_.cuDeviceGetAttribute, &items_per_unit, attribute::MAX_THREADS_PER_MULTIPROCESSOR, context_.device);
  const uint64_t capacity = std::max<uint64_t>(uint64_t(items_per_unit) * device_.compute_units, 1);
  const auto resident_items = [&](const Size3& block) {
    backend::LaunchConfig config{};
    config.local = block;
    return resident_groups(config) * block[0] * block[1] * block[2];
  };

  const Size3& required = signature->required_local;
  if (required[0] != 0) return {required[0] * required[1] * required[2], 100 * resident_items(required) / capacity};

  uint64_t best_size = 0;
  uint64_t most_items = 0;
  for (uint64_t size = max_local_items; size > 0; size = round_up(size, local_multiple) - local_multiple) {
    const uint64_t items = resident_items({size, 1, 1});
    if (items <= most_items) continue;
    most_items = items;
    best_size = size;
  }
  return {best_size, 100 * most_items / capacity};
}

}  // namespace shim::cuda
