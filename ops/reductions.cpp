#include "ops/reductions.hpp"

#include <limits>

#include "ops/elementwise.hpp"
#include "ops/promotion.hpp"

namespace shim::ops {
namespace {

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

// `divisor` is that of a mean or a variance.
void run_whole(Queue& queue, Reduction reduction, const View& out, const View& x, const View& y, uint64_t divisor) {
  const bool turn = !x.is_by_columns();  // positions count through x in its own order
  Pass pass{reduction, false, turn ? x.transposed() : x, turn ? y.transposed() : y, 1, 0, divisor};
  pass.place_across = int64_t(pass.x.rows);
  if (pass.x.is_one_run() && pass.y.is_one_run()) {
    for (View* view : {&pass.x, &pass.y}) view->rows = view->count(), view->columns = 1;
  } else if (pass.x.rows < pass.x.columns) {  // fewer columns leave fewer states
    pass.x = pass.x.transposed(), pass.y = pass.y.transposed();
    std::swap(pass.place_down, pass.place_across);
  }
  run(queue, pass, true, out);
}

// A call's work, turned so that it is of the whole or of each column. Each result has `count` elements behind it.
struct Reducer {
  void into(const View& to, Reduction reduction, const View& x, const View& y, uint64_t divisor) const {
    if (is_whole) return run_whole(queue, reduction, to, x, y, divisor);
    run(queue, {reduction, false, x, y, 1, 0, divisor}, false, to);
  }

  // Of bool or a working type.
  View sums_of(const View& x) const {
    View sums = View::create(*x.device, sum_type(x.type), out.rows);
    into(sums, Reduction::sum, x, x, count);
    return sums;
  }

  // A sum of small integers is exact, and needs no copy as reals.
  void mean_of_small_integers(const View& x) const {
    assign(queue, out, sums_of(x.type == Type::boolean ? x : as_type(queue, x, Type::i32)));
    map(queue, Formula::divide, out, {out, View::scalar(out.type, count)});
  }

  // Two passes keep the digits that a sum of squares would cancel.
  void variance(const View& x, uint64_t divisor) const {
    const View means = View::create(*x.device, x.type, out.rows);
    into(means, Reduction::mean, x, x, count);
    View repeated = means.transposed();
    repeated.stretch(x.rows, x.columns);
    into(out, Reduction::variance, x, repeated, divisor);
  }

  Queue& queue;
  const View& out;
  bool is_whole;
  uint64_t count;
};

View result_of_none(const Operation& operation, const View& x) {
  if (operation.takes == Takes::anything && operation.gives != Gives::sum) {
    const bool is_least =
        operation.reduction == Reduction::minimum || operation.reduction == Reduction::minimum_position;
    fail(Status::invalid_argument, "the {} of no elements is undefined, and {} is empty",
         is_least ? "minimum" : "maximum", x.title());
  }
  const bool divides = operation.reduction == Reduction::mean || operation.reduction == Reduction::variance;
  if (divides) return View::scalar(Type::f32, std::numeric_limits<float>::quiet_NaN());
  return View::scalar(Type::i32, operation.method == Method::all);
}

}  // namespace

void reduce_whole(Queue& queue, Reduction reduction, const View& out, const View& x, const View& y) {
  run_whole(queue, reduction, out, x, y, x.count());
}

void reduce_columns(Queue& queue, Reduction reduction, const View& out, const View& x, const View& y) {
  run(queue, {reduction, false, x, y, 1, 0, x.rows}, false, out);
}

Type produced_by(const Operation& operation, Type operands) {
  if (operation.takes == Takes::booleans) return Type::boolean;
  if (operation.gives == Gives::position) return Type::i64;
  return operation.gives == Gives::sum ? sum_type(working_type(operands)) : working_type(operands);
}

void reduce(Queue& queue, const Call& call, Type type, const View& out) {
  const Operation& operation = call.operation;
  const auto turned = [&](const View& view) { return call.extent == Extent::each_row ? view.transposed() : view; };
  const View given = turned(call.operands.front());
  if (given.is_empty()) return assign(queue, out, result_of_none(operation, call.operands.front()));
  const uint64_t count = given.count() / out.rows;
  const Reducer reducer{queue, out, call.extent == Extent::whole, count};
  if (operation.reduction == Reduction::mean && working_type(given.type) == Type::i32 && count <= UINT32_MAX)
    return reducer.mean_of_small_integers(given);

  const Type working = type == Type::boolean && operation.reduction == Reduction::sum ? type : working_type(type);
  const View x = as_type(queue, given, working);
  if (operation.method == Method::any)
    return map(queue, Formula::not_equal, out, {reducer.sums_of(x), View::scalar(Type::i64, 0)});
  if (operation.method == Method::all)
    return map(queue, Formula::equal, out, {reducer.sums_of(x), View::scalar(Type::i64, count)});
  if (operation.reduction == Reduction::variance)
    return reducer.variance(x, operation.method == Method::sample_variance ? count - 1 : count);
  const View y = call.operands.size() > 1 ? as_type(queue, turned(call.operands.back()), working) : x;
  reducer.into(out, operation.reduction, x, y, count);
}

}  // namespace shim::ops
