// The fake libcuda's occupancy, and its launches that are cooperative or in clusters. A card has 4 multiprocessors,
// each with room for 1024 threads.
#include "cuda_graphs.hpp"

namespace fake::cuda {

struct Attribute {
  int id;
  alignas(8) unsigned value[16];
};

// It has the layout of CUlaunchConfig.
struct Config {
  unsigned grid[3], block[3], shared_bytes;
  Stream* stream;
  const Attribute* attributes;
  unsigned attribute_count;
};

namespace {

constexpr int kCooperative = 2, kCluster = 4;
constexpr unsigned kMultiprocessors = 4, kThreadsPerMultiprocessor = 1024;

unsigned product(const unsigned* sizes) { return sizes[0] * sizes[1] * sizes[2]; }

unsigned resident_blocks(const Config& config) {
  return kThreadsPerMultiprocessor / product(config.block) * kMultiprocessors;
}

Status check_attribute(const Config& config, const Attribute& attribute) {
  if (attribute.id == kCooperative) {
    return product(config.grid) <= resident_blocks(config) ? kSuccess : kCooperativeLaunchTooLarge;
  }
  if (attribute.id != kCluster || architecture() < 90) return kInvalidValue;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (config.grid[axis] % attribute.value[axis] != 0) return kInvalidClusterSize;
  }
  return kSuccess;
}

int launch(const char* name, const Config& config, Function* function, void** pointers, void** extra) {
  return call(name, Requires::context, [&]() -> int {
    for (unsigned index = 0; index < config.attribute_count; ++index) {
      if (const Status status = check_attribute(config, config.attributes[index])) return status;
    }
    const unsigned *grid = config.grid, *block = config.block;
    const Launch plain{function, {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, 0, pointers, extra};
    Work work;
    if (const Status status = prepare(plain, work)) return status;
    return submit(config.stream, work);
  });
}

}  // namespace

FAKE_EXPORT int cuLaunchKernelEx(const Config* config, Function* function, void** pointers, void** extra) {
  return launch(__func__, *config, function, pointers, extra);
}

FAKE_EXPORT int cuLaunchCooperativeKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                          Stream* stream, void** pointers) {
  const Attribute cooperative{kCooperative, {1}};
  const Config config{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, &cooperative, 1};
  return launch(__func__, config, function, pointers, nullptr);
}

FAKE_EXPORT int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* count, Function* /*function*/, int block_size,
                                                            size_t /*shared_bytes*/) {
  return call(__func__, Requires::context, [&] {
    *count = int(kThreadsPerMultiprocessor) / block_size;
    return kSuccess;
  });
}

// Its grid must be one cluster.
FAKE_EXPORT int cuOccupancyMaxActiveClusters(int* count, Function* /*function*/, const Config* config) {
  return call(__func__, Requires::context, [&] {
    *count = int(resident_blocks(*config) / product(config->grid));
    return kSuccess;
  });
}

FAKE_EXPORT int cuGraphKernelNodeSetAttribute(Node* node, int attribute, const unsigned* /*value*/) {
  return call(__func__, Requires::context, [&] {
    return node->is_kernel && (attribute == kCooperative || attribute == kCluster) ? kSuccess : kInvalidValue;
  });
}

}  // namespace fake::cuda
