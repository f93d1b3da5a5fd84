// The few steps from which every array operation is made. ops/kernels/ implements them with kernels, and ops/host/ in
// C++. An engine only queues a step: its caller has checked everything, and sends it no empty work.
#pragma once

#include "ops/kernels/catalogue.hpp"
#include "ops/view.hpp"

namespace shim::ops {

// out = formula(x, y, z) for each element, where x, y and z are the first `count` operands. They are of `type`, except
// that a condition is bool. A scalar stands for an array that is filled with it.
struct MapStep {
  Formula formula;
  Type type;
  View out;
  std::array<View, 3> operands;
  size_t count;
};

// One pass of a reduction down each column. The rows are split into `parts`, which run in parallel. Each part reduces
// its rows to a state, such as a partial sum, and the next pass reduces those states.
//
// The last pass has one part, and writes a row of results. Any other pass writes a row of states for each part. The
// strides of a view of states count whole states, while its offset counts elements of its `type`.
struct ReductionPass {
  Reduction reduction;
  bool reads_states = false;  // x holds the states of an earlier pass
  View x, y;                  // y is the same as x, except for a dot product or a variance
  // The position that a search reports for an element is its row and its column times these.
  int64_t position_row_stride = 1, position_column_stride = 0;
  uint64_t divisor;  // of a mean or a variance
  uint64_t parts = 1;
  bool is_last = true;
  View out{};
};

// c = alpha a b + beta c, where c is not read if beta is 0. The depth is the inner dimension, which BLAS calls k.
struct Product {
  // The same work, as c^T = b^T a^T.
  Product transposed() const { return {c.transposed(), b.transposed(), a.transposed(), alpha, beta}; }

  View c, a, b, alpha, beta;
};

class Engine {
 public:
  static const Engine& of(Device& device);
  virtual ~Engine() = default;

  // For map() and convert(), the output is column-major and the operands have its shape.
  virtual void map(Queue& queue, const MapStep& step) const = 0;
  // Converts between any two types. It also copies bits unchanged, and fills with a scalar of the output's type.
  virtual void convert(Queue& queue, const View& out, const View& in) const = 0;
  // Copies a row-major matrix to a column-major one of the same shape. The elements have 4 or 8 bytes.
  virtual void transpose(Queue& queue, const View& out, const View& in) const = 0;
  // Chooses `pass.parts`. Equal shapes must get equal counts, so that a sum has the same bits each time.
  virtual uint64_t count_parts(const ReductionPass& pass) const = 0;
  virtual void reduce(Queue& queue, const ReductionPass& pass) const = 0;
  virtual void multiply(Queue& queue, const Product& product) const = 0;

  // The remaining steps are for ops/linalg/, and take f32 or f64. Pivots are i32 and count from 1, as in LAPACK. Each
  // step has a kernel in ops/kernels/, whose file says more.

  // LU with row pivoting of a few columns, whose corner is at (first, first) in the whole matrix.
  virtual void factor_panel(Queue& queue, const View& panel, const View& pivots, uint64_t first) const = 0;
  // Applies a panel's row swaps to the columns outside the panel.
  virtual void swap_rows(Queue& queue, const View& a, const View& pivots, uint64_t first, uint64_t count) const = 0;
  // Row i of `out` becomes row order[i] of `in`, counting from 0.
  virtual void gather_rows(Queue& queue, const View& out, const View& in, const View& order) const = 0;
  // Zeroes the elements above the diagonal.
  virtual void clear_upper(Queue& queue, const View& a) const = 0;
  // Forward substitution: replaces b by the solution of lower x = b. With `is_unit`, the diagonal counts as ones.
  virtual void substitute(Queue& queue, const View& lower, bool is_unit, const View& b) const = 0;
  // Replaces the lower triangle by its Cholesky factor.
  virtual void factor_cholesky(Queue& queue, const View& a) const = 0;
  // Writes a row for each pivot: its value, and the sum of the magnitudes of the products that were subtracted from it.
  virtual void sum_pivot_magnitudes(Queue& queue, const View& out, const View& lower, const View& upper) const = 0;

  // The most columns that a `panel`, `substitute` or `cholesky` step takes.
  virtual uint64_t max_block_size(catalogue::Family step, Type type) const = 0;
};

std::unique_ptr<Engine> new_kernel_engine(Device& device);
std::unique_ptr<Engine> new_host_engine();

// A product of reals adds up this many terms at a time, because the rounding error of a sum grows with its length.
// OpenBLAS takes about as many.
inline constexpr uint64_t kProductBlockDepth = 256;

// The fewest slices that an engine cuts a product's depth into. A compensated sum adds their results. In a deep product
// most of the rounding error comes from adding up the blocks, so slices make it more accurate. Their results may take
// up to half as much memory as the larger factor.
constexpr uint64_t slices_for_accuracy(Type type, uint64_t rows, uint64_t depth, uint64_t columns) {
  constexpr uint64_t kSlices = 4, kDeep = 32 * kProductBlockDepth;
  return is_real(type) && depth >= kDeep && 2 * kSlices * std::min(rows, columns) <= depth ? kSlices : 1;
}

// The most terms that one compensated sum adds in sequence. Beyond it, the compensation itself starts to lose digits.
inline constexpr uint64_t kMaxChainLength = 4096;

}  // namespace shim::ops
