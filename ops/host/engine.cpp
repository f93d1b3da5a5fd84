// The engine of the `host` backend. The steps for ops/linalg/ are here, and the others have files of their own.
#include <cmath>

#include "ops/host/elementwise.hpp"
#include "ops/host/product.hpp"
#include "ops/host/reductions.hpp"
#include "ops/host/tasks.hpp"

namespace shim::ops::host {
namespace {

// Queues a task that calls `step(column)` for each column.
template <class Step>
void submit_columns(Queue& queue, const char* name, const std::array<const View*, 4>& used, uint64_t columns,
                    uint64_t cost, const Step& step) {
  submit(queue, name, used, columns, cost, [step](uint64_t first, uint64_t end) {
    for (uint64_t column = first; column < end; ++column) step(column);
  });
}

// Unblocked LU with row pivoting, as in LAPACK's getf2. The columns are contiguous.
template <class T>
void factor_lu_unblocked(const Elements<T>& a, const Elements<int32_t>& pivots, uint64_t first) {
  for (uint64_t column = 0; column < a.columns; ++column) {
    T* multipliers = &a(0, column);
    uint64_t best = column;
    for (uint64_t row = column + 1; row < a.rows; ++row) {
      if (std::abs(multipliers[row]) > std::abs(multipliers[best])) best = row;
    }
    pivots(column) = int32_t(first + best + 1);
    for (uint64_t other = 0; other < a.columns; ++other) std::swap(a(column, other), a(best, other));
    // A zero pivot has only zeros below it, which stay as they are. The caller reports the matrix as singular.
    const T pivot = multipliers[column] != 0 ? multipliers[column] : 1;
#pragma omp simd
    for (uint64_t row = column + 1; row < a.rows; ++row) multipliers[row] /= pivot;
    for (uint64_t later = column + 1; later < a.columns; ++later) {
      T* values = &a(0, later);
      const T upper = values[column];
#pragma omp simd
      for (uint64_t row = column + 1; row < a.rows; ++row) values[row] -= multipliers[row] * upper;
    }
  }
}

template <class T>
void factor_cholesky_unblocked(const Elements<T>& a) {
  for (uint64_t column = 0; column < a.rows; ++column) {
    for (uint64_t row = column; row < a.rows; ++row) {
      T value = a(row, column);
      for (uint64_t earlier = 0; earlier < column; ++earlier) value -= a(row, earlier) * a(column, earlier);
      a(row, column) = row == column ? std::sqrt(value) : value / a(column, column);
    }
  }
}

class HostEngine final : public Engine {
 public:
  void map(Queue& queue, const MapStep& step) const override { host::map(queue, step); }
  void convert(Queue& queue, const View& out, const View& in) const override { host::convert(queue, out, in); }
  void transpose(Queue& queue, const View& out, const View& in) const override { host::transpose(queue, out, in); }
  uint64_t count_parts(const ReductionPass& pass) const override { return host::count_parts(pass); }
  void reduce(Queue& queue, const ReductionPass& pass) const override { host::reduce(queue, pass); }
  void multiply(Queue& queue, const Product& product) const override { host::multiply(queue, product); }

  uint64_t max_block_size(catalogue::Family step, Type /*type*/) const override {
    return step == catalogue::Family::lu_panel ? 16 : 32;
  }

  void factor_panel(Queue& queue, const View& panel, const View& pivots, uint64_t first) const override {
    dispatch_real_type(panel.type, [&]<class T>(T) {
      submit_columns(queue, "panel", {&panel, &pivots}, 1, 1,
                     [a = Elements<T>(panel), rows = Elements<int32_t>(pivots), first](uint64_t) {
                       factor_lu_unblocked(a, rows, first);
                     });
    });
  }

  void swap_rows(Queue& queue, const View& a, const View& pivots, uint64_t first, uint64_t count) const override {
    dispatch_real_type(a.type, [&]<class T>(T) {
      submit_columns(queue, "swap_rows", {&a, &pivots}, a.columns, 8 * count,
                     [=, all = Elements<T>(a), rows = Elements<int32_t>(pivots)](uint64_t column) {
                       if (column >= first && column < first + count) return;
                       for (uint64_t row = first; row < first + count; ++row)
                         std::swap(all(row, column), all(uint64_t(rows(row) - 1), column));
                     });
    });
  }

  void gather_rows(Queue& queue, const View& out, const View& in, const View& order) const override {
    dispatch_real_type(out.type, [&]<class T>(T) {
      submit_columns(queue, "gather_rows", {&out, &in, &order}, out.columns, out.rows,
                     [to = Elements<T>(out), from = Elements<T>(in), rows = Elements<int32_t>(order)](uint64_t column) {
                       for (uint64_t row = 0; row < to.rows; ++row) to(row, column) = from(uint64_t(rows(row)), column);
                     });
    });
  }

  void clear_upper(Queue& queue, const View& a) const override {
    dispatch_real_type(a.type, [&]<class T>(T) {
      submit_columns(queue, "clear_upper", {&a}, a.columns, a.rows, [all = Elements<T>(a)](uint64_t column) {
        for (uint64_t row = 0; row < column; ++row) all(row, column) = 0;
      });
    });
  }

  void substitute(Queue& queue, const View& lower, bool is_unit, const View& b) const override {
    dispatch_real_type(b.type, [&]<class T>(T) {
      submit_columns(queue, "substitute", {&b, &lower}, b.columns, b.rows * b.rows,
                     [is_unit, triangle = Elements<T>(lower), x = Elements<T>(b)](uint64_t column) {
                       for (uint64_t row = 0; row < x.rows; ++row) {
                         if (!is_unit) x(row, column) /= triangle(row, row);
                         const T solved = x(row, column);
                         for (uint64_t later = row + 1; later < x.rows; ++later)
                           x(later, column) -= triangle(later, row) * solved;
                       }
                     });
    });
  }

  void factor_cholesky(Queue& queue, const View& a) const override {
    dispatch_real_type(a.type, [&]<class T>(T) {
      submit_columns(queue, "cholesky", {&a}, 1, 1,
                     [all = Elements<T>(a)](uint64_t) { factor_cholesky_unblocked(all); });
    });
  }

  void sum_pivot_magnitudes(Queue& queue, const View& out, const View& lower, const View& upper) const override {
    dispatch_real_type(out.type, [&]<class T>(T) {
      submit_columns(queue, "pivot_magnitudes", {&out, &lower, &upper}, out.rows, out.rows,
                     [found = Elements<T>(out), l = Elements<T>(lower), u = Elements<T>(upper)](uint64_t pivot) {
                       T sum = 0;
                       for (uint64_t earlier = 0; earlier < pivot; ++earlier)
                         sum += std::abs(l(pivot, earlier) * u(earlier, pivot));
                       found(pivot, 0) = u(pivot, pivot);
                       found(pivot, 1) = sum;
                     });
    });
  }
};

}  // namespace
}  // namespace shim::ops::host

std::unique_ptr<shim::ops::Engine> shim::ops::new_host_engine() { return std::make_unique<host::HostEngine>(); }
