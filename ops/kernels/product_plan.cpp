#include "ops/kernels/product_plan.hpp"

#include <limits>

#include "ops/engine.hpp"

namespace shim::ops {
namespace {

using catalogue::Tile;
using catalogue::Tiling;

// The choice for a GPU is the tiling and the slices with the least estimated time. Large tiles do the most work for
// each load, but leave compute units idle if there are few of them, and waste work beyond the edges of c.
//
// Time is counted in f32 multiply-adds of one compute unit at its peak rate. The numbers are a least-squares fit to the
// times of f32 and f64 products on an H200, for every tiling and a range of shapes and slices.
struct TilingCost {
  Tiling tiling;
  uint64_t resident;    // how many work-groups a compute unit runs at a time. These are a wave
  double per_term;      // of one element of the tile
  double extra_groups;  // the latency that a wave cannot hide takes as long as this many more work-groups
  double extra_depth;   // starting a tile and writing it take as long as this many more terms
};

using TilingCosts = std::array<TilingCost, 6>;

constexpr TilingCosts kCostsFor4Bytes{{{Tiling::square, 3, 1.27, 0.9, 24},
                                       {Tiling::large, 2, 1.26, 0.31, 27},
                                       {Tiling::tall, 4, 1.25, 1.29, 22},
                                       {Tiling::compact, 2, 1.42, 0.62, 52},
                                       {Tiling::narrow, 5, 2.52, 1.18, 23},
                                       {Tiling::tiny, 3, 2.66, 1.39, 103}}};

constexpr TilingCosts kCostsFor8Bytes{{{Tiling::square, 2, 2.55, 0.4, 16},
                                       {Tiling::large, 1, 2.97, 0, 25},
                                       {Tiling::tall, 2, 2.21, 0.71, 19},
                                       {Tiling::compact, 1, 3.68, 0, 52},
                                       {Tiling::narrow, 3, 3.22, 1.07, 50},
                                       {Tiling::tiny, 2, 7.98, 0.44, 29}}};

// Adding up the slices takes another launch, of about 5 us, and a write and a read of each slice's c.
constexpr double kAddSlicesCost = 1'100'000, kSliceElementCost = 0.19;

uint64_t count_tiles(const Tile& tile, const ProductSize& size) {
  return divide_up(size.rows, tile.rows) * divide_up(size.columns, tile.columns);
}

double estimated_time(const TilingCost& cost, const Tile& tile, const ProductSize& size, uint64_t slices,
                      uint64_t compute_units) {
  const uint64_t groups = divide_up(count_tiles(tile, size) * slices, compute_units);  // on the busiest compute unit
  const double groups_per_unit = double(groups) + double(divide_up(groups, cost.resident)) * cost.extra_groups;
  const double depth = double(round_up(divide_up(size.depth, slices), tile.depth)) + cost.extra_depth;
  const double multiplying = groups_per_unit * depth * double(tile.rows * tile.columns) * cost.per_term;
  if (slices == 1) return multiplying;
  return multiplying + kAddSlicesCost + kSliceElementCost * double(slices * size.rows * size.columns);
}

bool can_run(const ProductDevice& device, Tiling tiling, const Tile& tile, Type type) {
  if (tiling == Tiling::square) return true;
  return has_tiling(tiling, type) && tile.work_group_size <= device.max_work_group_size &&
         local_memory_of(tile, type) <= device.local_memory;
}

ProductPlan plan_for_gpu(const ProductSize& size, const ProductDevice& device, uint64_t min_slices) {
  constexpr uint64_t kMaxGroupsPerUnit = 8;  // this bounds the memory of the slices' results
  // With so few terms, a tile would spend its time on barriers. The kernel counts its work-items in 32 bits.
  if (size.columns <= 4 && size.depth <= 16 && size.rows <= INT32_MAX) return {Tiling::direct_on_gpu};
  ProductPlan best{Tiling::square};
  double least_time = std::numeric_limits<double>::infinity();
  for (const TilingCost& cost : size_of(size.type) == 8 ? kCostsFor8Bytes : kCostsFor4Bytes) {
    const Tile tile = tile_of(cost.tiling, size.type, catalogue::kTunings.front().product_side);
    if (!can_run(device, cost.tiling, tile, size.type)) continue;
    const uint64_t tiles = count_tiles(tile, size);
    // The candidates are the fewest slices, and the most slices that give each compute unit 1, 2, 3... work-groups.
    for (uint64_t groups = 0; groups <= kMaxGroupsPerUnit; ++groups) {
      const uint64_t slices = std::max(groups * device.compute_units / tiles, min_slices);
      if (slices > min_slices && least_time < kAddSlicesCost) break;
      const double time = estimated_time(cost, tile, size, slices, device.compute_units);
      if (time >= least_time) continue;
      least_time = time;
      best = {cost.tiling, slices};
    }
  }
  return best;
}

// Slices give a small c enough work-items for all cores, and keep the part of the factors that is in use in the cache.
// They are deep enough that their results take at most a sixteenth as much memory as the larger factor.
ProductPlan plan_for_cpu(const ProductSize& size, uint64_t min_slices) {
  const uint64_t slice_depth = std::max<uint64_t>(16 * size.columns, 1024);
  return {Tiling::direct_on_cpu, std::max(size.depth / slice_depth, min_slices)};
}

}  // namespace

ProductPlan plan_product(const ProductSize& size, const ProductDevice& device) {
  const uint64_t min_slices = slices_for_accuracy(size.type, size.rows, size.depth, size.columns);
  return device.is_cpu ? plan_for_cpu(size, min_slices) : plan_for_gpu(size, device, min_slices);
}

}  // namespace shim::ops
