#include "ops/linalg/products.hpp"

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "ops/promotion.hpp"
#include "ops/reductions.hpp"
#include "ops/vendors/vendor.hpp"

namespace shim::ops {
namespace {

// Engines and vendor libraries need a column-major c. A row-major one is computed as c^T = b^T a^T.
Product with_column_major_c(const Product& product) {
  return product.c.is_column_major() ? product : product.transposed();
}

// c = beta c. As in BLAS, c is not read if beta is 0, so a NaN in it does not survive.
void scale(Queue& queue, const View& c, const View& beta) {
  if (beta.is_zero()) {
    assign(queue, c, View::scalar(c.type, 0));
  } else {
    map(queue, Formula::multiply, c, {c, beta});
  }
}

// A matrix times a vector reads each element of the matrix only once. Tiles would gain nothing, so it is a reduction.
void multiply_by_vector(Queue& queue, const Product& product) {
  const View& c = product.c;
  const View rows = product.a.transposed(), repeated = product.b.repeated_column(c.rows);
  const bool is_plain = product.alpha.bits == View::scalar(c.type, 1).bits && product.beta.is_zero();
  if (is_plain && sum_type(c.type) == c.type) return reduce_columns(queue, Reduction::dot, c, rows, repeated);
  View sums = View::create(*c.device, sum_type(c.type), c.rows);
  reduce_columns(queue, Reduction::dot, sums, rows, repeated);
  if (sums.type != c.type) sums = copy_of(queue, sums, c.type);
  if (product.beta.is_zero()) return map(queue, Formula::multiply, c, {sums, product.alpha});
  scale(queue, c, product.beta);
  map(queue, Formula::axpy, c, {sums, c, product.alpha});
}

// `product` has a column-major c.
void multiply_matrices(Queue& queue, const Product& product) {
  Device& device = *product.c.device;
  if (!Vendor::of(device).multiply(queue, product)) Engine::of(device).multiply(queue, product);
}

bool transposes_left(const View& a, bool transpose_a) { return transpose_a || a.rank == View::Rank::vector; }
bool transposes_right(const View& b, bool transpose_b) { return transpose_b && b.rank != View::Rank::vector; }

std::string describe_factors(const View& a, const View& b, bool transpose_a, bool transpose_b) {
  return format("{}{} and {}{}", a.title(), transpose_a ? " transposed" : "", b.title(),
                transpose_b ? " transposed" : "");
}

// Checks the operands. Returns the same product with the transposes applied to the views, and with typed scalars.
Product checked_product(const Product& given, bool transpose_a, bool transpose_b) {
  for (const View* factor : {&given.a, &given.b}) {
    require_same_device(given.c, *factor);
    require_same_type(given.c, *factor);
    require_no_overlap(given.c, *factor);
  }
  require_output(given.c);
  if (working_type(given.c.type) != given.c.type)
    fail(Status::invalid_argument, "this product needs f32, f64, i32, i64 or u64, so convert {} first",
         given.a.title());
  const ProductShape shape = product_shape(given.a, given.b, transpose_a, transpose_b);
  // A vector takes a result of one row as well as one of one column.
  const View c = given.c.rank == View::Rank::vector && shape.rows == 1 ? given.c.transposed() : given.c;
  if (c.rows != shape.rows || c.columns != shape.columns) {
    fail(Status::invalid_argument, "the product of {} is {} x {}, so it cannot be stored in {}",
         describe_factors(given.a, given.b, transpose_a, transpose_b), shape.rows, shape.columns, given.c.title());
  }
  const View a = transposes_left(given.a, transpose_a) ? given.a.transposed() : given.a;
  const View b = transposes_right(given.b, transpose_b) ? given.b.transposed() : given.b;
  return {c, a, b, scalar_like(c, given.alpha), scalar_like(c, given.beta)};
}

}  // namespace

ProductShape product_shape(const View& a, const View& b, bool transpose_a, bool transpose_b) {
  ProductShape left{a.rows, a.columns}, right{b.rows, b.columns};
  if (transposes_left(a, transpose_a)) std::swap(left.rows, left.columns);
  if (transposes_right(b, transpose_b)) std::swap(right.rows, right.columns);
  if (left.columns != right.rows) {
    fail(Status::invalid_argument, "{} cannot be multiplied: the first has {} columns, and the second has {} rows",
         describe_factors(a, b, transpose_a, transpose_b), left.columns, right.rows);
  }
  return {left.rows, right.columns};
}

void product(Queue* queue, const Product& given, bool transpose_a, bool transpose_b) {
  const Product checked = checked_product(given, transpose_a, transpose_b);
  Device& device = *checked.c.device;
  Queue& chosen = checked_queue(device, queue);
  if (checked.c.is_empty()) return;
  if (checked.a.columns == 0 || checked.alpha.is_zero()) return scale(chosen, checked.c, checked.beta);
  const Product whole = with_column_major_c(checked);
  if (whole.c.columns == 1) return multiply_by_vector(chosen, whole);
  multiply_matrices(chosen, whole);
}

void subtract_product(Queue& queue, const View& c, const View& a, const View& b) {
  multiply_matrices(queue, with_column_major_c({c, a, b, View::scalar(c.type, -1), View::scalar(c.type, 1)}));
}

}  // namespace shim::ops
