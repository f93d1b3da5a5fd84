#include "ops/elementwise.hpp"

#include <algorithm>

#include "ops/checks.hpp"
#include "ops/host/formulas.hpp"
#include "support/machine.hpp"

namespace shim::ops {
namespace {

Formula conversion_to(Type type) {
  if (is_real(type)) return type == Type::f32 ? Formula::to_f32 : Formula::to_f64;
  return type == Type::i32 ? Formula::to_i32 : Formula::to_i64;
}

Queue& queue_for(Queue* queue, const View& out) {
  require_array(out);
  out.device->require_usable();
  return out.device->queue_or_default(queue, "array");
}

void check_output(const View& out, const View& in) {
  if (in.is_scalar()) return;
  require_same_device(out, in);
  require_same_shape(out, in);
  require_apart_or_same(out, in);
}

// Calls `move(dense, bytes)` with a view and host memory that hold the same type in the same order.
template <class Move>
void transfer(Queue* given, const View& array, const HostArray& host, bool up, const Move& move) {
  Queue& queue = queue_for(given, array);
  if (host.type != Type::f64) element_type(*array.device, host.type);
  if (array.is_empty()) return;
  if (host.data == nullptr) fail(Status::invalid_argument, "`data` is NULL");
  const View view = host.is_by_columns ? array : array.transposed();
  const View dense = view.is_dense_by_columns() ? view : View::create(*view.device, view.type, view.rows, view.columns);
  const auto convert = [&](Type to_type, void* to, Type from_type, const void* from) {
    host::routine_of(conversion_to(to_type), from_type)(to, from, from, 0, view.count());
  };
  std::optional<machine::Pages> converted;
  if (host.type != view.type) converted.emplace(view.count() * view.element_size());

  // The host's memory may be pinned, and in use by the queue's earlier work.
  if (up && converted) queue.wait(backend::kForever), convert(view.type, converted->data(), host.type, host.data);
  if (!up && !view.is_dense_by_columns()) assign(queue, dense, view);
  move(queue, dense, converted ? converted->data() : host.data);
  if (up && !view.is_dense_by_columns()) assign(queue, view, dense), queue.wait(backend::kForever);
  if (!up && converted) convert(host.type, host.data, view.type, converted->data());
}

}  // namespace

void map(Queue& queue, Formula formula, const View& out, const View& x, const View& y, const View& a) {
  if (out.is_empty()) return;
  Map map{formula, out, x, y, a};
  map.y.type = map.a.type = x.type;
  const std::array views{&map.out, &map.x, &map.y};
  if (!out.is_by_columns()) {
    for (View* view : views) *view = view->transposed();
  }
  if (std::all_of(views.begin(), views.end(), [](const View* view) { return view->is_one_run(); })) {
    for (View* view : views) view->rows = view->count(), view->columns = 1;
  }
  Engine::of(*out.device).map(queue, map);
}

void assign(Queue& queue, const View& out, const View& in) {
  constexpr uint64_t kLeastForTiles = 8;
  if (in.is_scalar() || in.type != out.type || in.is_by_columns() == out.is_by_columns() ||
      std::min(out.rows, out.columns) < kLeastForTiles) {
    return map(queue, conversion_to(out.type), out, in, {});
  }
  const Engine& engine = Engine::of(*out.device);
  out.is_by_columns() ? engine.transpose(queue, out, in) : engine.transpose(queue, out.transposed(), in.transposed());
}

View copy_of(Queue& queue, const View& in, Type type) {
  View copy = View::create(*in.device, type, in.rows, in.columns);
  assign(queue, copy, in);
  return copy;
}

void unary(Queue* queue, Formula formula, const View& out, const View& x) {
  Queue& chosen = queue_for(queue, out);
  require_array(x);
  check_output(out, x);
  if (formula != Formula::negate && formula != Formula::absolute) require_real(x, "this function");
  require_same_type(out, x);
  map(chosen, formula, out, x, {});
}

void binary(Queue* queue, Formula formula, bool swapped, const View& out, const View& x, const View& y) {
  Queue& chosen = queue_for(queue, out);
  if (x.is_scalar() && y.is_scalar())
    fail(Status::invalid_argument, "{} and {} are both scalars, and one must be an array", x.title(), y.title());
  const View& array = x.is_scalar() ? y : x;
  const View left = operand_like(array, x), right = operand_like(array, y);
  check_output(out, x), check_output(out, y);
  if (formula >= Formula::equal) {
    require_type(out, Type::i32, array, "a comparison");
  } else {
    require_same_type(out, array);
  }
  map(chosen, formula, out, swapped ? right : left, swapped ? left : right);
}

void axpy(Queue* queue, const View& y, const View& a, const View& x) {
  Queue& chosen = queue_for(queue, y);
  const View added = operand_like(y, x);
  check_output(y, x);
  map(chosen, Formula::axpy, y, added, y, scalar_like(y, a));
}

void copy(Queue* queue, const View& out, const View& in) {
  Queue& chosen = queue_for(queue, out);
  check_output(out, in);
  assign(chosen, out, in.is_scalar() ? scalar_like(out, in) : in);
}

void transpose(Queue* queue, const View& out, const View& in) {
  Queue& chosen = queue_for(queue, out);
  require_same_device(out, in);
  if (out.rows != in.columns || out.columns != in.rows) {
    fail(Status::invalid_argument, "the transpose of {} is {} x {}, which {} is not", in.title(), in.columns, in.rows,
         out.title());
  }
  require_same_type(out, in);
  require_apart(out, in);
  assign(chosen, out, in.transposed());
}

void write(Queue* queue, const View& out, const HostArray& in) {
  transfer(queue, out, in, true, [](Queue& chosen, const View& dense, void* bytes) { dense.write(chosen, bytes); });
}

void read(Queue* queue, const View& in, const HostArray& out) {
  transfer(queue, in, out, false, [](Queue& chosen, const View& dense, void* bytes) { dense.read(chosen, bytes); });
}

}  // namespace shim::ops
