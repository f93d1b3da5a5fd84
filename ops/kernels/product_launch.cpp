#include "ops/kernels/product_launch.hpp"

#include <bit>

namespace shim::ops {
namespace {

using catalogue::Family;
using catalogue::Tiling;

// Multiplies each slice of the depth into a c of its own, which starts `slice_stride` elements after the one before.
void launch_tiles(const CompiledKernel& kernel, Queue& queue, const Product& product, uint64_t slice_depth,
                  int64_t slice_stride) {
  const View& c = product.c;
  const catalogue::Tile tile = kernel.tuning.product_tile(kernel.id);
  const uint64_t depth = product.a.columns, slices = divide_up(depth, slice_depth);
  const uint64_t tiles = divide_up(c.rows, tile.rows) * divide_up(c.columns, tile.columns);
  const Grid grid = is_direct(Tiling(kernel.id.operation)) ? Grid{divide_up(tiles * slices, kernel.work_group_size)}
                                                           : Grid{tiles, slices};
  kernel.launch(queue, grid, c.rows, c.columns, depth, slice_depth, c, slice_stride, product.a, product.b.transposed(),
                product.alpha, product.beta);
}

// Each column of `partial` holds the c of one slice.
void launch_add_slices(const KernelCache& kernels, Queue& queue, const Product& product, const View& partial) {
  // At least 8 consecutive work-items read consecutive elements. A CPU gains nothing from sharing an element.
  constexpr uint64_t kSlicesPerLane = 8, kMinGroupElements = 8;
  const CompiledKernel& kernel = kernels.get({Family::add_slices, partial.type});
  const bool is_cpu = partial.device->info.type == backend::DeviceType::cpu;
  const uint64_t max_lanes = is_cpu ? 1 : kernel.work_group_size / kMinGroupElements;
  const auto lane_shift = uint32_t(std::bit_width(std::min(divide_up(partial.columns, kSlicesPerLane), max_lanes) - 1));
  kernel.launch(queue, {divide_up(partial.rows, kernel.work_group_size >> lane_shift)}, product.c.rows, partial.rows,
                uint32_t(partial.columns), lane_shift, product.c, partial, product.alpha, product.beta);
}

}  // namespace

void launch_product(const KernelCache& kernels, Queue& queue, const Product& product, const ProductPlan& plan) {
  const View& c = product.c;
  const CompiledKernel* kernel = &kernels.get({Family::product, c.type, int(plan.tiling)});
  if (kernel->kernel.get() == nullptr) kernel = &kernels.get({Family::product, c.type, int(Tiling::square)});
  constexpr uint64_t kMaxSliceDepth = 1 << 30;  // product.cl counts it in an int
  const uint64_t depth = product.a.columns, tile_depth = kernel->tuning.product_tile(kernel->id).depth;
  const uint64_t slice_depth = std::min(round_up(divide_up(depth, plan.slices), tile_depth), kMaxSliceDepth);
  if (slice_depth >= depth) return launch_tiles(*kernel, queue, product, depth, 0);

  const View partial = View::create(*c.device, c.type, c.count(), divide_up(depth, slice_depth));
  const View one = View::scalar(c.type, 1), zero = View::scalar(c.type, 0);
  launch_tiles(*kernel, queue, {partial.reshaped(c.rows, c.columns), product.a, product.b, one, zero}, slice_depth,
               partial.column_stride);
  launch_add_slices(kernels, queue, product, partial);
}

}  // namespace shim::ops
