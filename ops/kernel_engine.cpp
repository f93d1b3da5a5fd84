// The engine of CUDA and OpenCL: it launches the kernels of kernels/builtin/.
#include <bit>
#include <map>

#include "ops/engine.hpp"
#include "runtime/kernel.hpp"

namespace shim::ops {
namespace {

using builtin::Builtin;
using builtin::Family;
using runtime::Ref;

constexpr uint64_t kMostGroupsAcross = 65535;  // CUDA's limit on a grid's second axis
constexpr uint64_t kMostGroupsDown = 1 << 22;  // so that a launch has fewer than 2^32 items

// A kernel's arguments, in order.
class Arguments {
 public:
  template <class... Values>
  explicit Arguments(const Values&... values) {
    (add(values), ...);
  }

  // Those of kernels/cross/ptx_entry.ll.
  void add_range(const runtime::Range& range) {
    range_ = {range.global[0] * range.local[0], range.global[1], 1, 0, 0, 0, range.dimensions};
    list_[count_] = {Type::bytes, Type::unknown, {}, sizeof range_};
    list_[count_++].bytes = range_.data();
  }

  std::span<const runtime::Argument> list() const { return {list_.data(), count_}; }

 private:
  void add(Type type, uint64_t bits) { list_[count_++] = {type, Type::unknown, {bits}, 0}; }
  void add(uint32_t value) { add(Type::u32, value); }
  void add(bool value) { add(Type::u32, uint64_t{value}); }
  void add(uint64_t value) { add(Type::u64, value); }
  void add(int64_t value) { add(Type::i64, uint64_t(value)); }

  // A buffer from the start of its allocation, since OpenCL cannot pass every other place.
  void add(const View& view) {
    if (view.is_scalar()) return add(view.type, view.bits);
    add(Type::buffer, 0);
    list_[count_ - 1].buffer =
        &buffers_[buffer_count_++].emplace(*view.device, view.allocation, 0, view.count() * view.element_size());
    add(view.at), add(view.down), add(view.across);
  }

  std::array<runtime::Argument, 24> list_;
  std::array<std::optional<runtime::Buffer>, 3> buffers_;
  std::array<uint64_t, 7> range_{};
  size_t count_ = 0, buffer_count_ = 0;
};

struct Grid {
  uint64_t items, down, across = 1;
};

uint32_t shift_for(uint64_t lanes, uint64_t most) { return uint32_t(std::bit_width(std::min(lanes, most) - 1)); }

class KernelEngine final : public Engine {
 public:
  explicit KernelEngine(Device& device)
      : device_(device),
        takes_ptx_(device.backend == "cuda"),
        sizes_(takes_ptx_ ? builtin::Sizes::for_ptx() : device.run([&] {
          const backend::DeviceInfo& info = device.info;
          return builtin::Sizes::for_limits(std::min(info.max_local_items, info.max_local_size[0]), info.local_memory,
                                            info.type == backend::DeviceType::cpu);
        })) {
    widest_panel = sizes_.panel, largest_triangle = sizes_.triangle;
  }

  void map(Queue& queue, const Map& map) const override {
    const View& out = map.out;
    const Builtin which{Family::map, map.x.type, int(map.formula)};
    const uint64_t batch = sizes_.batch(which);
    const uint32_t shift = shift_for(divide_up(out.rows, batch), sizes_.group);
    const uint64_t down = std::min(divide_up(out.rows, batch << shift), kMostGroupsDown);
    const Grid grid{
        sizes_.group, down,
        std::min({divide_up(out.columns, sizes_.group >> shift), kMostGroupsAcross, kMostGroupsDown / down})};
    // Where there is no array, `out` stands in and is not read.
    const View zero{map.x.type};
    const auto array = [&](const View& view) -> const View& { return view.is_scalar() ? out : view; };
    const auto value = [&](const View& view) -> const View& { return view.is_scalar() ? view : zero; };
    launch(queue, which, grid, out.rows, out.columns, shift, out, array(map.x), !map.x.is_scalar(), value(map.x),
           array(map.y), !map.y.is_scalar(), value(map.y), map.a);
  }

  void transpose(Queue& queue, const View& out, const View& in) const override {
    const uint64_t down = std::min(divide_up(out.rows, sizes_.edge), kMostGroupsDown);
    launch(queue, {Family::transpose, out.element_size() == 4 ? Type::i32 : Type::i64},
           {sizes_.group, down,
            std::min({divide_up(out.columns, sizes_.edge), kMostGroupsAcross, kMostGroupsDown / down})},
           out.rows, out.columns, out, in);
  }

  uint64_t parts_of(const Pass& pass) const override {
    const uint32_t shift = shift_of(pass);
    const uint64_t chain = divide_up(pass.x.rows, uint64_t{1} << shift);
    if (pass.of_states && chain <= kShortChain * 4) return 1;
    const uint64_t to_fill_device =
        divide_up(device_.info.compute_units * kGroupsForAUnit, divide_up(pass.x.columns, sizes_.group >> shift));
    return std::min(std::max(std::min(to_fill_device, divide_up(chain, kShortChain)), divide_up(chain, kLongestChain)),
                    kMostGroupsAcross);
  }

  void reduce(Queue& queue, const Pass& pass) const override {
    const uint32_t shift = shift_of(pass);
    launch(queue, builtin_of(pass), {sizes_.group, divide_up(pass.x.columns, sizes_.group >> shift), pass.parts},
           pass.x.rows, pass.x.columns, shift, pass.x.is_by_columns(), pass.x, pass.y, pass.place_down,
           pass.place_across, pass.out, pass.is_last, pass.count);
  }

  void multiply(Queue& queue, const Product& product) const override {
    const View& c = product.c;
    const uint64_t slices = divide_up(product.a.columns, product.slice);
    const auto tiles = [&](Family family) {
      return divide_up(c.rows, sizes_.tile(family)) * divide_up(c.columns, sizes_.tile(family));
    };
    const bool is_large = sizes_.has_large_product && c.type != Type::i64 && std::min(c.rows, c.columns) > 64 &&
                          tiles(Family::large_product) * slices >= device_.info.compute_units;
    const Family family = is_large ? Family::large_product : Family::product;
    launch(queue, {family, c.type}, {sizes_.side * sizes_.side, tiles(family), slices}, c.rows, c.columns,
           product.a.columns, product.slice, c, product.apart, product.a, product.b.transposed(), product.alpha,
           product.beta);
  }

  void factor_panel(Queue& queue, const View& panel, const View& pivots, uint64_t first) const override {
    launch(queue, {Family::panel, panel.type}, {sizes_.large_group, 1}, uint32_t(panel.rows), uint32_t(panel.columns),
           panel, pivots, uint32_t(first));
  }

  void swap_rows(Queue& queue, const View& a, const View& pivots, uint64_t first, uint64_t count) const override {
    launch(queue, {Family::swap_rows, a.type}, {sizes_.small_group, divide_up(a.columns, sizes_.small_group)},
           a.columns, a, pivots, uint32_t(first), uint32_t(count));
  }

  void gather_rows(Queue& queue, const View& out, const View& in, const View& order) const override {
    launch(queue, {Family::gather_rows, out.type}, over(out), out.rows, out.columns, out, in, order);
  }

  void clear_upper(Queue& queue, const View& a) const override {
    launch(queue, {Family::clear_upper, a.type}, over(a), a.rows, a);
  }

  void substitute(Queue& queue, const View& lower, bool is_unit, const View& b) const override {
    launch(queue, {Family::substitute, b.type}, {sizes_.group, divide_up(b.columns, sizes_.group / sizes_.triangle)},
           uint32_t(b.rows), b.columns, lower, is_unit, b);
  }

  void factor_cholesky(Queue& queue, const View& a) const override {
    launch(queue, {Family::cholesky, a.type}, {sizes_.triangle, 1}, uint32_t(a.rows), a);
  }

  void weigh_pivots(Queue& queue, const View& out, const View& lower, const View& upper) const override {
    launch(queue, {Family::weigh_pivots, out.type}, {sizes_.group, out.rows}, out, lower, upper);
  }

 private:
  // That many groups fill a GPU's unit a whole number of times, whether it holds 4, 6 or 8 at once.
  static constexpr uint64_t kGroupsForAUnit = 24, kShortChain = 32;

  static Builtin builtin_of(const Pass& pass) {
    return {pass.of_states ? Family::reduce_states : Family::reduce, pass.x.type, int(pass.reduction)};
  }

  // Where neighbours in memory lie in a row, up to 64 columns share a group, so that it reads whole lines of cache.
  uint32_t shift_of(const Pass& pass) const {
    const uint64_t columns =
        pass.x.is_by_columns() ? 1 : std::bit_ceil(std::min({pass.x.columns, uint64_t{64}, sizes_.group}));
    return shift_for(divide_up(pass.x.rows, sizes_.batch(builtin_of(pass))), sizes_.group / columns);
  }

  Grid over(const View& view) const {
    const uint64_t down = divide_up(view.rows, sizes_.group);
    return {sizes_.group, down,
            std::clamp<uint64_t>(kMostGroupsDown / down, 1, std::min(view.columns, kMostGroupsAcross))};
  }

  template <class... Values>
  void launch(Queue& queue, const Builtin& which, const Grid& grid, const Values&... values) const {
    Arguments arguments(values...);
    launch_with(queue, which, grid, arguments);
  }

  void launch_with(Queue& queue, const Builtin& which, const Grid& grid, Arguments& arguments) const {
    const runtime::Range range{sizeof range, 2, runtime::Range::kGrid, {grid.down, grid.across, 1}, {grid.items, 1, 1},
                               {},           0};
    if (takes_ptx_) arguments.add_range(range);
    kernel(which).launch(&queue, range, arguments.list());
  }

  // Built with no lock held, since that can take seconds and call the hosts' collectors.
  const runtime::Kernel& kernel(const Builtin& which) const {
    std::unique_lock lock(mutex_);
    if (const auto known = kernels_.find(which); known != kernels_.end()) return *known->second;
    lock.unlock();
    const std::string name = builtin::name_of(which);
    const builtin::Recipe recipe = takes_ptx_ ? builtin::Recipe{} : builtin::recipe_of(which, sizes_);
    const auto code =
        std::make_shared<const Code>(takes_ptx_ ? Code::from_bytes(builtin::ptx_of(which), name, CodeKind::ptx)
                                                : Code::from_bytes(recipe.source, name, CodeKind::opencl_c));
    const auto program = runtime::Program::build(&device_, "", code, recipe.options);
    Ref<runtime::Kernel> built = program->kernel(program->module->native->signatures.front().symbol);
    trace::kept("program", program->module->native->handle);
    trace::kept("kernel", built->native.handle);
    lock.lock();
    return *kernels_.try_emplace(which, std::move(built)).first->second;
  }

  Device& device_;
  const bool takes_ptx_;
  const builtin::Sizes sizes_;
  mutable std::mutex mutex_;
  mutable std::map<Builtin, Ref<runtime::Kernel>> kernels_;
};

}  // namespace

std::unique_ptr<Engine> new_kernel_engine(Device& device) { return std::make_unique<KernelEngine>(device); }

}  // namespace shim::ops
