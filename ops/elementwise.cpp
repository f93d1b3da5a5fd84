#include "ops/elementwise.hpp"

#include <algorithm>

#include "ops/checks.hpp"
#include "ops/promotion.hpp"

namespace shim::ops {
namespace {

void turn(View& view) {
  std::swap(view.rows, view.columns);
  std::swap(view.down, view.across);
}

// Gives the operands the output's shape, turns all so that its neighbours lie in a column, and makes each one long
// column if they can all be.
void lay_out(View& out, std::span<View> operands) {
  for (View& operand : operands) operand.stretch(out.rows, out.columns);
  if (out.columns == 1) return;
  if (!out.is_by_columns()) {
    turn(out);
    for (View& operand : operands) turn(operand);
  }
  const auto is_one_run = [](const View& view) { return view.is_one_run(); };
  if (!out.is_one_run() || !std::all_of(operands.begin(), operands.end(), is_one_run)) return;
  out.rows = out.count();
  out.columns = 1;
  for (View& operand : operands) {
    operand.rows = out.rows;
    operand.columns = 1;
  }
}

// Whether a copy would read along rows and write along columns, or the other way, which is slow but in tiles.
bool needs_tiles(const View& out, const View& in) {
  constexpr uint64_t kLeastForTiles = 8;
  return !in.is_scalar() && in.type == out.type && in.element_size() >= 4 && in.rows == out.rows &&
         in.columns == out.columns && in.is_by_columns() != out.is_by_columns() &&
         std::min(out.rows, out.columns) >= kLeastForTiles;
}

}  // namespace

void map(Queue& queue, Map& step) {
  if (step.out.is_empty()) return;
  lay_out(step.out, std::span(step.operands).first(step.count));
  Engine::of(*step.out.device).map(queue, step);
}

void map(Queue& queue, Formula formula, const View& out, std::initializer_list<View> operands) {
  Map step{formula, operands.begin()->type, out, {}, operands.size()};
  std::copy(operands.begin(), operands.end(), step.operands.begin());
  map(queue, step);
}

void assign(Queue& queue, const View& out, const View& in) {
  if (out.is_empty()) return;
  const Engine& engine = Engine::of(*out.device);
  if (needs_tiles(out, in)) {
    if (out.is_by_columns()) return engine.transpose(queue, out, in);
    return engine.transpose(queue, out.transposed(), in.transposed());
  }
  View to = out, from = in.is_scalar() ? scalar_as(in, out.type) : in;
  lay_out(to, {&from, 1});
  engine.convert(queue, to, from);
}

View copy_of(Queue& queue, const View& in, Type type) {
  View copy = View::create(*in.device, type, in.rows, in.columns);
  assign(queue, copy, in);
  return copy;
}

View as_type(Queue& queue, const View& in, Type type) {
  if (in.type == type) return in;
  View copy = View::create_like(in, type);
  assign(queue, copy, in);
  return copy;
}

void transpose(Queue* queue, const View& out, const View& in) {
  require_output(out);
  require_same_device(out, in);
  if (out.rows != in.columns || out.columns != in.rows) {
    fail(Status::invalid_argument, "the transpose of {} is {} x {}, which {} is not", in.title(), in.columns, in.rows,
         out.title());
  }
  require_same_type(out, in);
  require_apart(out, in);
  out.device->require_usable();
  assign(out.device->queue_or_default(queue, "array"), out, in.transposed());
}

}  // namespace shim::ops
