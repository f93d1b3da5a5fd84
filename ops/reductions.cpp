#include "ops/reductions.hpp"

#include <limits>

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"

namespace shim::ops {
namespace {

// In the order of Reduction.
constexpr std::array kNames{"the sum",
                            "the mean",
                            "the minimum",
                            "the maximum",
                            "the position of the minimum",
                            "the position of the maximum",
                            "the norm",
                            "the dot product"};

// Passes follow each other until one state is left for each column, or with `is_whole` for all.
void run(Queue& queue, Pass pass, bool is_whole, const View& out) {
  Device& device = *out.device;
  const Engine& engine = Engine::of(device);
  while (true) {
    pass.parts = engine.parts_of(pass);
    pass.is_last = pass.parts == 1 && (!is_whole || pass.x.columns == 1);
    if (pass.is_last) break;
    View states = View::create(device, out.type, builtin::kStateSize / out.element_size(), pass.parts * pass.x.columns);
    states.rows = pass.parts, states.columns = pass.x.columns, states.across = int64_t(pass.parts);
    pass.out = states;
    engine.reduce(queue, pass);
    if (is_whole) states.rows = states.count(), states.columns = 1;
    states.at = states.at * int64_t(out.element_size()) / int64_t(pass.x.element_size());
    states.type = pass.x.type;
    pass.x = pass.y = states;
    pass.of_states = true;
  }
  pass.out = out.transposed();
  engine.reduce(queue, pass);
}

void reduce_into(Queue& queue, Reduction reduction, Extent extent, const View& out, const View& x, const View& y) {
  if (extent == Extent::whole) reduce_whole(queue, reduction, out, x, y);
  if (extent == Extent::each_row) reduce_columns(queue, reduction, out, x.transposed(), y.transposed());
  if (extent == Extent::each_column) reduce_columns(queue, reduction, out, x, y);
}

// A mean or a norm. The sum of i32 is exact, and that of i64 might wrap around.
void reduce_integers_to_real(Queue& queue, Reduction reduction, Extent extent, const View& out, const View& x) {
  if (reduction == Reduction::mean && x.type == Type::i32 && x.count() <= UINT32_MAX) {
    const View sums = View::create(*x.device, Type::i64, out.rows);
    reduce_into(queue, Reduction::sum, extent, sums, x, x);
    assign(queue, out, sums);
    return map(queue, Formula::divide, out, out, View::scalar(out.type, x.count() / out.rows));
  }
  const View reals =
      x.is_by_columns() ? copy_of(queue, x, out.type) : copy_of(queue, x.transposed(), out.type).transposed();
  reduce_into(queue, reduction, extent, out, reals, reals);
}

Type result_type(Reduction reduction, const View& x, const View& out) {
  if (reduction == Reduction::sum || reduction == Reduction::dot) return sum_type(x.type);
  if (reduction == Reduction::minimum || reduction == Reduction::maximum) return x.type;
  if (reduction == Reduction::minimum_position || reduction == Reduction::maximum_position) return Type::i64;
  if (is_real(x.type)) return x.type;
  return !out.is_scalar() && is_real(out.type) ? out.type : element_type(*x.device, Type::any_real);
}

}  // namespace

// Positions count through x in its own order.
void reduce_whole(Queue& queue, Reduction reduction, const View& out, const View& x, const View& y) {
  const bool turn = !x.is_by_columns();
  Pass pass{reduction, false, turn ? x.transposed() : x, turn ? y.transposed() : y, 1, 0, x.count()};
  pass.place_across = int64_t(pass.x.rows);
  if (pass.x.is_one_run() && pass.y.is_one_run()) {
    for (View* view : {&pass.x, &pass.y}) view->rows = view->count(), view->columns = 1;
  } else if (pass.x.rows < pass.x.columns) {  // fewer columns leave fewer states
    pass.x = pass.x.transposed(), pass.y = pass.y.transposed();
    std::swap(pass.place_down, pass.place_across);
  }
  run(queue, pass, true, out);
}

void reduce_columns(Queue& queue, Reduction reduction, const View& out, const View& x, const View& y) {
  run(queue, {reduction, false, x, y, 1, 0, x.rows}, false, out);
}

void reduce(Queue* queue, Reduction reduction, Extent extent, View& out, const View& x, const View& y) {
  require_array(x), require_array(y);
  operand_like(x, y);
  x.device->require_usable();
  Queue& chosen = x.device->queue_or_default(queue, "array");
  const char* name = kNames[size_t(reduction)];
  const Type type = result_type(reduction, x, out);
  const uint64_t results = extent == Extent::whole ? 1 : extent == Extent::each_row ? x.rows : x.columns;
  if (extent != Extent::whole || !out.is_scalar()) {
    require_same_device(out, x);
    require_type(out, type, x, name);
    require_length(out, results, x, name);
    require_apart(out, x), require_apart(out, y);
  }
  if (results == 0) return;
  if (x.is_empty() && reduction >= Reduction::minimum && reduction <= Reduction::maximum_position)
    fail(Status::invalid_argument, "{} of no elements is undefined, and {} is empty", name, x.title());

  const View target = out.is_scalar() ? View::create(*x.device, type, 1) : out.as_column();
  if (x.is_empty()) {
    assign(chosen, target,
           View::scalar(type, reduction == Reduction::mean ? std::numeric_limits<double>::quiet_NaN() : 0));
  } else if (is_real(type) && !is_real(x.type)) {
    reduce_integers_to_real(chosen, reduction, extent, target, x);
  } else {
    reduce_into(chosen, reduction, extent, target, x, y);
  }
  if (!out.is_scalar()) return;
  out = {type};
  target.read(chosen, &out.bits);
}

}  // namespace shim::ops
