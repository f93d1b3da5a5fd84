// Chooses how a device that runs kernels computes a matrix product. The plan depends only on the type, the shape and
// the device, so a repeated product has the same bits.
#pragma once

#include "ops/kernels/tilings.hpp"

namespace shim::ops {

// The product of a matrix of rows x depth and one of depth x columns, where rows >= columns.
struct ProductSize {
  Type type;
  uint64_t rows, depth, columns;
};

struct ProductDevice {
  bool is_cpu;
  uint64_t compute_units;
  uint64_t max_work_group_size;
  uint64_t local_memory;  // in bytes
};

// With more than one slice it is a split-k product: the depth is cut into slices, which are multiplied in parallel.
struct ProductPlan {
  catalogue::Tiling tiling;
  uint64_t slices = 1;
};

ProductPlan plan_product(const ProductSize& size, const ProductDevice& device);

}  // namespace shim::ops
