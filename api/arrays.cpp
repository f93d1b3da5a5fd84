// The functions of gpushim_ops.h.
#include <gpushim_ops.h>

#include "api/boundary.hpp"
#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "ops/products.hpp"
#include "ops/reductions.hpp"
#include "ops/solvers.hpp"
#include "runtime/exit_delay.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::ops;
using runtime::Buffer;

namespace {

static_assert(int(Formula::atanh) - int(Formula::negate) == GPUSHIM_ATANH - GPUSHIM_NEGATE &&
              int(Formula::less_or_equal) == GPUSHIM_LESS_EQUAL - GPUSHIM_ADD &&
              int(Reduction::norm) == GPUSHIM_NORM - GPUSHIM_SUM && int(Extent::each_column) == GPUSHIM_EACH_COLUMN);

// Counts from 0.
int within(int64_t given, int first, int last, const char* name, const char* what) {
  if (given < first || given > last) fail(Status::invalid_argument, "`{}` is {}, which is no {}", name, given, what);
  return int(given - first);
}

bool is_column_major(uint32_t order, const char* name) {
  return within(order, GPUSHIM_ROW_MAJOR, GPUSHIM_COLUMN_MAJOR, name, "order") == GPUSHIM_COLUMN_MAJOR;
}

Extent extent_of(uint32_t extent) {
  return Extent(within(extent, GPUSHIM_WHOLE, GPUSHIM_EACH_COLUMN, "extent", "extent"));
}

Queue* queue_of(gpushim_queue* queue) { return optional_object<Queue>(queue, "queue"); }

View scalar_of(const gpushim_array& array, const char* name) {
  View view{Type(array.type)};
  view.name = name;
  if (array.buffer != nullptr)
    fail(Status::invalid_argument, "`{}` has a buffer and 0 dimensions: give 1 for a vector or 2 for a matrix", name);
  std::memcpy(&view.bits, &array.value, size_of(view.type) == 4 ? 4 : 8);
  return view;
}

View view_of(const gpushim_array* given, const char* name) {
  const gpushim_array& array = input(given, name);
  if (array.dimensions == 0) return scalar_of(array, name);
  if (array.dimensions > 2)
    fail(Status::invalid_argument, "`{}` has {} dimensions, and may have 2", name, array.dimensions);
  if (array.buffer == nullptr) fail(Status::invalid_argument, "`{}` has no buffer", name);
  const Buffer& buffer = object<Buffer>(array.buffer, name);
  if (buffer.pinned()) fail(Status::invalid_argument, "`{}` is in a pinned buffer, which is for copies only", name);
  if (array.type == GPUSHIM_ANY_REAL)
    fail(Status::invalid_argument, "`{}` must say whether its elements are f32 or f64", name);

  const bool is_vector = array.dimensions == 1, by_columns = !is_vector && is_column_major(array.order, "order");
  View view{element_type(buffer.device(), Type(array.type)), is_vector ? View::Rank::vector : View::Rank::matrix,
            &buffer.device(), buffer.allocation};
  view.name = name, view.rows = array.rows, view.columns = is_vector ? 1 : array.columns;
  const uint64_t size = view.element_size(), room = buffer.size / size;
  const uint64_t length = by_columns ? view.rows : view.columns, lines = by_columns ? view.columns : view.rows;
  if (array.leading != 0 && array.leading < length) {
    fail(Status::invalid_argument, "{} has a leading dimension of {}, less than the {} elements of a {}", view.title(),
         array.leading, length, by_columns ? "column" : "row");
  }
  if (view.is_empty()) return view;
  const uint64_t leading = array.leading != 0 && lines > 1 ? array.leading : length;
  if (array.offset > room || length > room - array.offset || lines - 1 > (room - array.offset - length) / leading) {
    fail(Status::invalid_argument,
         "{}, at offset {} with a leading dimension of {}, does not fit in its buffer of {} elements", view.title(),
         array.offset, leading, room);
  }
  if ((buffer.origin | buffer.offset) % size != 0)
    fail(Status::invalid_argument, "the buffer of {} does not start at a multiple of {} bytes", view.title(), size);
  view.at = int64_t(buffer.offset / size + array.offset);
  view.down = by_columns ? 1 : int64_t(leading), view.across = by_columns ? int64_t(leading) : 1;
  return view;
}

View scalar_or(const gpushim_array* given, const char* name, int64_t usual) {
  const gpushim_array scalar = gpushim_scalar_integer(usual);
  return view_of(given != nullptr ? given : &scalar, name);
}

void create(gpushim_device* handle, gpushim_array wanted, gpushim_array* array) {
  *required(array, "array") = {};
  Device& device = object<Device>(handle, "device");
  is_column_major(wanted.order, "order");
  const View view = View::create(device, element_type(device, Type(wanted.type)), wanted.rows, wanted.columns);
  auto buffer = runtime::Ref<Buffer>::make(device, view.allocation, uint64_t(view.at) * view.element_size(),
                                           view.count() * view.element_size());
  wanted.type = gpushim_type(view.type);
  wanted.buffer = handle_of<gpushim_buffer>(*buffer.give());
  *array = wanted;
}

void reduce_into(gpushim_queue* queue, Reduction reduction, uint32_t extent, gpushim_array* out, const View& x,
                 const View& y) {
  View target = view_of(out, "out");
  reduce(queue_of(queue), reduction, extent_of(extent), target, x, y);
  if (!target.is_scalar()) return;
  out->type = gpushim_type(target.type);
  std::memcpy(&out->value, &target.bits, sizeof target.bits);
}

// For a function that may build a kernel or call a BLAS library.
template <class Body>
gpushim_status computing(const Body& body, const char* function = __builtin_FUNCTION()) noexcept {
  const auto delaying_exit = [&] {
    const runtime::ExitDelay delay;
    body();
  };
  return guarded(delaying_exit, function);
}

}  // namespace

gpushim_status gpushim_vector_create(gpushim_device* device, gpushim_type type, uint64_t length, gpushim_array* array) {
  return guarded([&] { create(device, {sizeof *array, 1, type, 0, nullptr, 0, length, 1, 0, {0}}, array); });
}

gpushim_status gpushim_matrix_create(gpushim_device* device, gpushim_type type, uint64_t rows, uint64_t columns,
                                     uint32_t order, gpushim_array* array) {
  return guarded([&] { create(device, {sizeof *array, 2, type, order, nullptr, 0, rows, columns, 0, {0}}, array); });
}

gpushim_status gpushim_array_block(const gpushim_array* array, uint64_t first_row, uint64_t first_column, uint64_t rows,
                                   uint64_t columns, gpushim_array* block) {
  return guarded([&] {
    const View whole = view_of(array, "array");
    require_array(whole);
    if (first_row > whole.rows || rows > whole.rows - first_row || first_column > whole.columns ||
        columns > whole.columns - first_column) {
      fail(Status::invalid_argument, "a block of {} x {} at row {} and column {} does not fit in {}", rows, columns,
           first_row, first_column, whole.title());
    }
    gpushim_array part = *array;
    part.rows = rows, part.columns = columns;
    if (columns == 0) part.dimensions = 2, part.order = GPUSHIM_ROW_MAJOR;
    part.offset += first_row * uint64_t(whole.down) + first_column * uint64_t(whole.across);
    part.leading = uint64_t(std::max(whole.down, whole.across));
    part.struct_size = sizeof part;
    *required(block, "block") = part;
  });
}

gpushim_status gpushim_array_write(gpushim_queue* queue, const gpushim_array* array, const void* data,
                                   gpushim_type type, uint32_t order) {
  return computing([&] {
    write(queue_of(queue), view_of(array, "array"),
          {const_cast<void*>(data), Type(type), is_column_major(order, "order")});
  });
}

gpushim_status gpushim_array_read(gpushim_queue* queue, const gpushim_array* array, void* data, gpushim_type type,
                                  uint32_t order) {
  return computing([&] {
    read(queue_of(queue), view_of(array, "array"), {data, Type(type), is_column_major(order, "order")});
  });
}

gpushim_status gpushim_array_copy(gpushim_queue* queue, const gpushim_array* out, const gpushim_array* x) {
  return computing([&] { copy(queue_of(queue), view_of(out, "out"), view_of(x, "x")); });
}

gpushim_status gpushim_array_transpose(gpushim_queue* queue, const gpushim_array* out, const gpushim_array* x) {
  return computing([&] { transpose(queue_of(queue), view_of(out, "out"), view_of(x, "x")); });
}

gpushim_status gpushim_array_unary(gpushim_queue* queue, gpushim_unary operation, const gpushim_array* out,
                                   const gpushim_array* x) {
  return computing([&] {
    const int number = within(operation, GPUSHIM_NEGATE, GPUSHIM_ATANH, "operation", "gpushim_unary");
    unary(queue_of(queue), Formula(int(Formula::negate) + number), view_of(out, "out"), view_of(x, "x"));
  });
}

gpushim_status gpushim_array_binary(gpushim_queue* queue, gpushim_binary operation, const gpushim_array* out,
                                    const gpushim_array* x, const gpushim_array* y) {
  return computing([&] {
    const int number = within(operation, GPUSHIM_ADD, GPUSHIM_GREATER_EQUAL, "operation", "gpushim_binary");
    const bool swapped = operation >= GPUSHIM_GREATER;
    binary(queue_of(queue), Formula(swapped ? number - (GPUSHIM_GREATER - GPUSHIM_LESS) : number), swapped,
           view_of(out, "out"), view_of(x, "x"), view_of(y, "y"));
  });
}

gpushim_status gpushim_array_axpy(gpushim_queue* queue, const gpushim_array* y, const gpushim_array* a,
                                  const gpushim_array* x) {
  return computing([&] { axpy(queue_of(queue), view_of(y, "y"), view_of(a, "a"), view_of(x, "x")); });
}

gpushim_status gpushim_array_reduce(gpushim_queue* queue, gpushim_reduction operation, uint32_t extent,
                                    gpushim_array* out, const gpushim_array* x) {
  return computing([&] {
    const View in = view_of(x, "x");
    reduce_into(queue, Reduction(within(operation, GPUSHIM_SUM, GPUSHIM_NORM, "operation", "gpushim_reduction")),
                extent, out, in, in);
  });
}

gpushim_status gpushim_array_dot(gpushim_queue* queue, uint32_t extent, gpushim_array* out, const gpushim_array* x,
                                 const gpushim_array* y) {
  return computing([&] { reduce_into(queue, Reduction::dot, extent, out, view_of(x, "x"), view_of(y, "y")); });
}

gpushim_status gpushim_array_product(gpushim_queue* queue, const gpushim_array* c, const gpushim_array* a,
                                     const gpushim_array* b, uint32_t flags, const gpushim_array* alpha,
                                     const gpushim_array* beta) {
  return computing([&] {
    check_flags(flags, GPUSHIM_TRANSPOSE_A | GPUSHIM_TRANSPOSE_B, "flags");
    product(
        queue_of(queue),
        {view_of(c, "c"), view_of(a, "a"), view_of(b, "b"), scalar_or(alpha, "alpha", 1), scalar_or(beta, "beta", 0)},
        (flags & GPUSHIM_TRANSPOSE_A) != 0, (flags & GPUSHIM_TRANSPOSE_B) != 0);
  });
}

gpushim_status gpushim_array_lu(gpushim_queue* queue, const gpushim_array* lu, const gpushim_array* pivots,
                                const gpushim_array* a) {
  return computing([&] { factor_lu(queue_of(queue), view_of(lu, "lu"), view_of(pivots, "pivots"), view_of(a, "a")); });
}

gpushim_status gpushim_array_solve(gpushim_queue* queue, const gpushim_array* x, const gpushim_array* a,
                                   const gpushim_array* b) {
  return computing([&] { solve(queue_of(queue), view_of(x, "x"), view_of(a, "a"), view_of(b, "b")); });
}

gpushim_status gpushim_array_lu_solve(gpushim_queue* queue, const gpushim_array* x, const gpushim_array* lu,
                                      const gpushim_array* pivots, const gpushim_array* b) {
  return computing([&] {
    solve_lu(queue_of(queue), view_of(x, "x"), view_of(lu, "lu"), view_of(pivots, "pivots"), view_of(b, "b"));
  });
}

gpushim_status gpushim_array_inverse(gpushim_queue* queue, const gpushim_array* out, const gpushim_array* a) {
  return computing([&] { invert(queue_of(queue), view_of(out, "out"), view_of(a, "a")); });
}

gpushim_status gpushim_array_cholesky(gpushim_queue* queue, const gpushim_array* out, const gpushim_array* a) {
  return computing([&] { factor_cholesky(queue_of(queue), view_of(out, "out"), view_of(a, "a")); });
}

gpushim_status gpushim_array_determinant(gpushim_queue* queue, const gpushim_array* a,
                                         gpushim_determinant* determinant) {
  return computing([&] {
    gpushim_determinant& result = output(determinant, "determinant");
    const Determinant found = ops::determinant(queue_of(queue), view_of(a, "a"));
    result.is_singular = found.is_singular;
    result.value = found.value, result.sign = found.sign, result.log_magnitude = found.log_magnitude;
  });
}
