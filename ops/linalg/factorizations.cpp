#include "ops/linalg/factorizations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/elementwise.hpp"
#include "ops/host_copies.hpp"
#include "ops/linalg/pivot_check.hpp"
#include "ops/linalg/products.hpp"
#include "ops/linalg/triangular.hpp"
#include "ops/vendors/vendor.hpp"

namespace shim::ops {
namespace {

using catalogue::Family;

// Factors the `width` columns whose corner is at (first, first). Each panel's row swaps are applied to the whole matrix
// at once.
void factor_lu_blocked(Queue& queue, const View& a, const View& pivots, uint64_t first, uint64_t width) {
  const Engine& engine = Engine::of(*a.device);
  const uint64_t block_size = engine.max_block_size(Family::lu_panel, a.type);
  if (width <= block_size) {
    engine.factor_panel(queue, a.block(first, first, a.rows - first, width), pivots.block(first, 0, width, 1), first);
    if (width < a.columns) engine.swap_rows(queue, a, pivots, first, width);
    return;
  }
  const uint64_t half = split_point(width, block_size), middle = first + half, below = a.rows - middle;
  // Factor the left half, update the right half with it, and factor what is left of the right half.
  factor_lu_blocked(queue, a, pivots, first, half);
  const View right = a.block(first, middle, half, width - half);
  solve_triangular(queue, a.block(first, first, half, half), Triangle::unit_lower, right);
  subtract_product(queue, a.block(middle, middle, below, width - half), a.block(middle, first, below, half), right);
  factor_lu_blocked(queue, a, pivots, middle, width - half);
}

// c -= a a^T, as BLAS's syrk. Only c's lower triangle is needed, so a large c is split to skip most of the upper one.
void subtract_symmetric_product(Queue& queue, const View& c, const View& a) {
  constexpr uint64_t kMaxUnsplitRows = 1024;
  if (c.rows <= kMaxUnsplitRows) return subtract_product(queue, c, a, a.transposed());
  const uint64_t half = split_point(c.rows, kMaxUnsplitRows / 8), rest = c.rows - half;
  const View top = a.block(0, 0, half, a.columns), bottom = a.block(half, 0, rest, a.columns);
  subtract_symmetric_product(queue, c.block(0, 0, half, half), top);
  subtract_product(queue, c.block(half, 0, rest, half), bottom, top.transposed());
  subtract_symmetric_product(queue, c.block(half, half, rest, rest), bottom);
}

void factor_cholesky_blocked(Queue& queue, const View& a) {
  const Engine& engine = Engine::of(*a.device);
  const uint64_t block_size = engine.max_block_size(Family::cholesky, a.type);
  if (a.rows <= block_size) return engine.factor_cholesky(queue, a);
  const uint64_t half = split_point(a.rows, block_size), rest = a.rows - half;
  const View corner = a.block(0, 0, half, half), below = a.block(half, 0, rest, half);
  factor_cholesky_blocked(queue, corner);
  solve_triangular(queue, corner, Triangle::lower, below.transposed());
  subtract_symmetric_product(queue, a.block(half, half, rest, rest), below);
  factor_cholesky_blocked(queue, a.block(half, half, rest, rest));
}

bool has_nan(const std::vector<double>& numbers) {
  return std::any_of(numbers.begin(), numbers.end(), [](double number) { return std::isnan(number); });
}

// Waits for the check, and records what it found.
void record_pivots(PivotCheck& check, Lu& lu) {
  check.fetch();
  lu.diagonal.assign(check.diagonal().begin(), check.diagonal().end());
  if (lu.factors.rows == lu.factors.columns && !has_nan(lu.diagonal)) lu.singular_column = check.find_negligible();
}

std::optional<View> solve_by_vendor(Queue& queue, const Lu& lu, const View& b) {
  View x;
  const auto make_right_sides = [&]() -> const View& {
    x = copy_of(queue, b, b.type);
    return x;
  };
  if (!Vendor::of(*b.device).solve_lu(queue, lu.factors, lu.pivots, b.columns, make_right_sides)) return std::nullopt;
  return x;
}

// cuSOLVER treats NaN as zero, and OpenBLAS overflows on a tiny pivot. So if the matrix or a pivot is not finite, this
// restores the copy and returns nothing, and gpushim's own code does the work.
std::optional<Lu> factor_by_vendor(Queue& queue, const View& a, Lu lu, const View* b) {
  if (!Vendor::of(*a.device).factor_lu(queue, lu.factors, lu.pivots)) return std::nullopt;
  PivotCheck check(queue, lu.factors, Factorization::lu, &a);
  if (b != nullptr && !b->is_empty()) lu.solution = solve_by_vendor(queue, lu, *b);
  record_pivots(check, lu);
  if (check.all_finite()) return lu;
  assign(queue, lu.factors, a);
  return std::nullopt;
}

}  // namespace

Lu Lu::of(Queue& queue, const View& a, const View* b) {
  const uint64_t size = std::min(a.rows, a.columns);
  Lu lu{copy_of(queue, a, a.type), View::create(*a.device, Type::i32, size)};
  if (auto done = factor_by_vendor(queue, a, lu, b)) return std::move(*done);
  factor_lu_blocked(queue, lu.factors, lu.pivots, 0, size);
  if (a.columns > size) {  // a wide matrix has columns of U beyond the last pivot
    solve_triangular(queue, lu.factors.block(0, 0, size, size), Triangle::unit_lower,
                     lu.factors.block(0, size, size, a.columns - size));
  }
  PivotCheck check(queue, lu.factors, Factorization::lu);
  record_pivots(check, lu);
  return lu;
}

Lu Lu::from(Queue& queue, const View& factors, const std::vector<int64_t>& rows) {
  Lu lu{factors, View::create(*factors.device, Type::i32, rows.size())};
  std::vector<int32_t> from_one(rows.size());
  std::transform(rows.begin(), rows.end(), from_one.begin(), [](int64_t row) { return int32_t(row + 1); });
  lu.pivots.write(queue, from_one.data());
  PivotCheck check(queue, factors, Factorization::lu);
  record_pivots(check, lu);
  return lu;
}

std::vector<int64_t> Lu::pivot_rows(Queue& queue) const {
  std::vector<int64_t> rows(pivots.rows);
  read(&queue, pivots, {rows.data(), Type::i64, true});
  for (int64_t& row : rows) --row;
  return rows;
}

View Lu::solve(Queue& queue, const View& b) const {
  if (solution) return *solution;
  Device& device = *b.device;
  if (!has_nan(diagonal)) {
    if (auto solved = solve_by_vendor(queue, *this, b)) return std::move(*solved);
  }

  // The row swaps are combined into one permutation on the host, which a single gather then applies to b.
  View x = View::create(device, b.type, b.rows, b.columns);
  std::vector<int32_t> rows(b.rows);
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<int64_t> swaps = pivot_rows(queue);
  for (size_t row = 0; row < swaps.size(); ++row) std::swap(rows[row], rows[size_t(swaps[row])]);
  const View order = View::create(device, Type::i32, b.rows);
  order.write(queue, rows.data());
  Engine::of(device).gather_rows(queue, x, b, order);
  solve_triangular(queue, factors, Triangle::unit_lower, x);
  solve_triangular(queue, factors, Triangle::upper, x);
  return x;
}

Cholesky Cholesky::of(Queue& queue, const View& a) {
  Cholesky result{copy_of(queue, a, a.type)};
  const View status = View::create(*a.device, Type::i32, 1);
  int32_t stopped_at = 0;  // the column at which a vendor library gave up, counting from 1
  if (Vendor::of(*a.device).factor_cholesky(queue, result.lower, status)) {
    status.read(queue, &stopped_at);
  } else {
    factor_cholesky_blocked(queue, result.lower);
  }
  Engine::of(*a.device).clear_upper(queue, result.lower);
  PivotCheck check(queue, result.lower, Factorization::cholesky);
  check.fetch();
  for (uint64_t column = 0; column < a.rows && !result.failed_column; ++column) {
    const bool is_positive = check.diagonal()[column] > 0;  // false for NaN too
    if (column + 1 == uint64_t(stopped_at) || !is_positive) result.failed_column = column;
  }
  if (!result.failed_column) result.failed_column = check.find_negligible();
  return result;
}

}  // namespace shim::ops
