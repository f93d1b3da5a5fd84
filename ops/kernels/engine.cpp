// The engine for devices that run kernels. For each step it picks a kernel of this folder, its grid and its arguments.
#include <bit>

#include "ops/engine.hpp"
#include "ops/kernels/kernel_cache.hpp"
#include "ops/kernels/product_launch.hpp"

namespace shim::ops {
namespace {

using catalogue::Family;
using catalogue::InputKind;

constexpr uint64_t kMaxGroupsY = 65535;   // CUDA's limit on a grid's second axis
constexpr uint64_t kMaxGroups = 1 << 23;  // so that a launch has fewer than 2^32 work-items

// For a kernel with grid-stride loops, which cover whatever the grid does not reach.
Grid clamped_grid(uint64_t groups_x, uint64_t groups_y) {
  groups_x = std::min(groups_x, kMaxGroups);
  return {groups_x, std::min({groups_y, kMaxGroupsY, kMaxGroups / groups_x})};
}

// The work-items of a work-group that share a column are its lanes. Their count is a power of two, so that a kernel
// finds its row and column by shifts. This gives the exponent, rounded up.
uint32_t lane_shift_for(uint64_t wanted_lanes, uint64_t max_lanes) {
  return uint32_t(std::bit_width(std::min(wanted_lanes, max_lanes) - 1));
}

// How FOR_BATCH in types.cl covers an output. If the columns are short, a work-group takes several.
struct BatchLayout {
  BatchLayout(const CompiledKernel& kernel, const View& out)
      : lane_shift(lane_shift_for(divide_up(out.rows, kernel.batch_size), kernel.work_group_size)),
        grid(clamped_grid(divide_up(out.rows, kernel.batch_size << lane_shift),
                          divide_up(out.columns, kernel.work_group_size >> lane_shift))) {}

  uint32_t lane_shift;
  Grid grid;
};

InputKind input_kind(Type in, Type out) {
  if (in == out) return InputKind::same_type;
  if (in == Type::boolean) return InputKind::boolean;
  if (is_real(in)) return InputKind::real;
  return is_signed(in) ? InputKind::signed_integer : InputKind::unsigned_integer;
}

class KernelEngine final : public Engine {
 public:
  explicit KernelEngine(Device& device) : info_(device.info), kernels_(device) {}

  void map(Queue& queue, const MapStep& step) const override {
    const View& out = step.out;
    const CompiledKernel& kernel = kernels_.get({Family::map, step.type, int(step.formula)});
    const BatchLayout layout(kernel, out);
    uint32_t array_mask = 0;
    for (size_t index = 0; index < step.count; ++index) {
      if (!step.operands[index].is_scalar()) array_mask |= 1U << index;
    }
    KernelArguments arguments(out.rows, out.columns, layout.lane_shift, array_mask, out);
    // Each operand is passed both as an array and as a value. For a scalar, `out` fills the array's slot, unread.
    for (const View& operand : std::span(step.operands).first(step.count)) {
      arguments.add(operand.is_scalar() ? out : operand);
      arguments.add(operand.type == Type::boolean ? Type::u8 : kernel.id.type, operand.bits);
    }
    kernel.launch_with(queue, layout.grid, arguments);
  }

  void convert(Queue& queue, const View& out, const View& in) const override {
    const CompiledKernel& kernel = kernels_.get({Family::convert, out.type});
    const BatchLayout layout(kernel, out);
    const auto input_size = uint32_t(in.is_scalar() ? 0 : in.element_size());
    kernel.launch(queue, layout.grid, out.rows, out.columns, layout.lane_shift, input_size,
                  uint32_t(input_kind(in.type, out.type)), out, in.is_scalar() ? out : in, in.bits);
  }

  void transpose(Queue& queue, const View& out, const View& in) const override {
    // It only moves bits, so one kernel serves all types of a size.
    const CompiledKernel& kernel = kernels_.get({Family::transpose, out.element_size() == 4 ? Type::i32 : Type::i64});
    const uint64_t tile = kernel.tuning.transpose_tile;
    kernel.launch(queue, clamped_grid(divide_up(out.rows, tile), divide_up(out.columns, tile)), out.rows, out.columns,
                  out, in);
  }

  uint64_t count_parts(const ReductionPass& pass) const override {
    // More work-groups, or shorter chains, would keep a GPU no busier, and would leave more for the next pass.
    constexpr uint64_t kGroupsPerComputeUnit = 8, kShortChain = 32;
    const PassLayout layout = layout_of(pass);
    // With one part, each work-item would reduce a chain of this many elements.
    const uint64_t chain = divide_up(pass.x.rows, uint64_t{1} << layout.lane_shift);
    if (pass.reads_states && chain <= 4 * kShortChain) return 1;
    const uint64_t to_fill_device =
        std::min(divide_up(info_.compute_units * kGroupsPerComputeUnit, layout.groups), divide_up(chain, kShortChain));
    const uint64_t for_accuracy = divide_up(chain, kMaxChainLength);
    return std::min(std::max(to_fill_device, for_accuracy), kMaxGroupsY);
  }

  void reduce(Queue& queue, const ReductionPass& pass) const override {
    const PassLayout layout = layout_of(pass);
    layout.kernel->launch(queue, {layout.groups, pass.parts}, pass.x.rows, pass.x.columns, layout.lane_shift,
                          pass.x.is_column_major(), pass.x, pass.y, pass.position_row_stride,
                          pass.position_column_stride, pass.out, pass.is_last, pass.divisor);
  }

  void multiply(Queue& queue, const Product& given) const override {
    const Product product = given.c.rows >= given.c.columns ? given : given.transposed();
    const ProductSize size{product.c.type, product.c.rows, product.a.columns, product.c.columns};
    const ProductDevice device{info_.type == backend::DeviceType::cpu, std::max<uint64_t>(info_.compute_units, 1),
                               std::min(info_.max_local_items, info_.max_local_size[0]), info_.local_memory};
    launch_product(kernels_, queue, product, plan_product(size, device));
  }

  uint64_t max_block_size(Family step, Type type) const override {
    const catalogue::Tuning& tuning = kernels_.get({step, type}).tuning;
    return step == Family::lu_panel ? tuning.panel_columns : tuning.triangle_rows;
  }

  void factor_panel(Queue& queue, const View& panel, const View& pivots, uint64_t first) const override {
    const CompiledKernel& kernel = kernels_.get({Family::lu_panel, panel.type});
    kernel.launch(queue, {1}, uint32_t(panel.rows), uint32_t(panel.columns), panel, pivots, uint32_t(first));
  }

  void swap_rows(Queue& queue, const View& a, const View& pivots, uint64_t first, uint64_t count) const override {
    const CompiledKernel& kernel = kernels_.get({Family::swap_rows, a.type});
    const Grid grid{divide_up(a.columns, kernel.work_group_size)};
    kernel.launch(queue, grid, a.columns, a, pivots, uint32_t(first), uint32_t(count));
  }

  void gather_rows(Queue& queue, const View& out, const View& in, const View& order) const override {
    const CompiledKernel& kernel = kernels_.get({Family::gather_rows, out.type});
    kernel.launch(queue, one_item_per_row(kernel, out), out.rows, out.columns, out, in, order);
  }

  void clear_upper(Queue& queue, const View& a) const override {
    const CompiledKernel& kernel = kernels_.get({Family::clear_upper, a.type});
    kernel.launch(queue, one_item_per_row(kernel, a), a.rows, a);
  }

  void substitute(Queue& queue, const View& lower, bool is_unit, const View& b) const override {
    const CompiledKernel& kernel = kernels_.get({Family::substitute, b.type});
    const uint64_t columns_per_group = kernel.work_group_size / kernel.tuning.triangle_rows;
    kernel.launch(queue, {divide_up(b.columns, columns_per_group)}, uint32_t(b.rows), b.columns, lower, is_unit, b);
  }

  void factor_cholesky(Queue& queue, const View& a) const override {
    kernels_.get({Family::cholesky, a.type}).launch(queue, {1}, uint32_t(a.rows), a);
  }

  void sum_pivot_magnitudes(Queue& queue, const View& out, const View& lower, const View& upper) const override {
    kernels_.get({Family::pivot_magnitudes, out.type}).launch(queue, {out.rows}, out, lower, upper);
  }

 private:
  struct PassLayout {
    const CompiledKernel* kernel;
    uint32_t lane_shift;
    uint64_t groups;  // for each part
  };

  PassLayout layout_of(const ReductionPass& pass) const {
    const Family family = pass.reads_states ? Family::reduce_states : Family::reduce;
    const CompiledKernel& kernel = kernels_.get({family, pass.x.type, int(pass.reduction)});
    const uint64_t items = kernel.work_group_size;
    // In a row-major matrix, up to 64 columns share a work-group, so that it reads whole cache lines.
    const uint64_t min_columns =
        pass.x.is_column_major() ? 1 : std::bit_ceil(std::min({pass.x.columns, uint64_t{64}, items}));
    const uint32_t lane_shift = lane_shift_for(divide_up(pass.x.rows, kernel.batch_size), items / min_columns);
    return {&kernel, lane_shift, divide_up(pass.x.columns, items >> lane_shift)};
  }

  // The kernels loop over the columns only. The rows are those of a matrix that is factored, so the grid reaches all.
  static Grid one_item_per_row(const CompiledKernel& kernel, const View& view) {
    return clamped_grid(divide_up(view.rows, kernel.work_group_size), view.columns);
  }

  const backend::DeviceInfo& info_;
  const KernelCache kernels_;
};

}  // namespace

std::unique_ptr<Engine> new_kernel_engine(Device& device) { return std::make_unique<KernelEngine>(device); }

}  // namespace shim::ops
