#include "api/array_views.hpp"

#include "api/boundary.hpp"
#include "ops/checks.hpp"

namespace shim::api {
namespace {

using ops::View;

View scalar_view(const gpushim_array& array, const char* name) {
  View view{Type(array.type)};
  view.name = name;
  std::memcpy(&view.bits, &array.value, size_of(view.stored_type()));
  return view;
}

// `room` is the buffer's count of elements.
void place_by_order(const gpushim_array& array, uint64_t room, View& view) {
  const bool by_columns = array.dimensions == 2 && is_column_major(array.order, "order");
  const uint64_t length = by_columns ? view.rows : view.columns, lines = by_columns ? view.columns : view.rows;
  if (array.leading != 0 && array.leading < length) {
    fail(Status::invalid_argument, "{} has a leading dimension of {}, less than the {} elements of a {}", view.title(),
         array.leading, length, by_columns ? "column" : "row");
  }
  if (view.is_empty()) return;
  const uint64_t leading = array.leading != 0 && lines > 1 ? array.leading : length;
  if (array.offset > room || length > room - array.offset || lines - 1 > (room - array.offset - length) / leading) {
    fail(Status::invalid_argument,
         "{}, at offset {} with a leading dimension of {}, does not fit in its buffer of {} elements", view.title(),
         array.offset, leading, room);
  }
  view.down = by_columns ? 1 : int64_t(leading);
  view.across = by_columns ? int64_t(leading) : 1;
}

void place_by_strides(const gpushim_array& array, uint64_t room, View& view) {
  if (view.is_empty()) return;
  view.down = view.rows > 1 ? int64_t(array.leading) : 1;
  view.across = view.columns > 1 ? array.value.i64 : 1;
  uint64_t count = 0;
  bool fits = array.offset < room && !__builtin_mul_overflow(view.rows, view.columns, &count) && count <= INT64_MAX / 8;
  // Each axis uses up some of the elements that lie before the first one, or after it.
  uint64_t before = array.offset, after = room - array.offset - 1;
  for (const auto& [size, stride] : {std::pair(view.rows, view.down), std::pair(view.columns, view.across)}) {
    uint64_t& left = stride < 0 ? before : after;
    const uint64_t step = stride < 0 ? 0 - uint64_t(stride) : uint64_t(stride);
    fits = fits && (step == 0 || size - 1 <= left / step);
    left -= (size - 1) * step;
  }
  if (!fits) {
    fail(Status::invalid_argument,
         "{}, at offset {} with the strides {} and {}, does not fit in its buffer of {} elements", view.title(),
         array.offset, view.down, view.across, room);
  }
}

}  // namespace

bool is_column_major(uint32_t order, const char* name) {
  if (order != GPUSHIM_ROW_MAJOR && order != GPUSHIM_COLUMN_MAJOR)
    fail(Status::invalid_argument, "`{}` is {}, which is no order that it can have", name, order);
  return order == GPUSHIM_COLUMN_MAJOR;
}

View view_of(const gpushim_array* given, const char* name) {
  const gpushim_array& array = input(given, name);
  if (array.dimensions == 0 && array.buffer == nullptr) return scalar_view(array, name);
  if (array.dimensions > 2)
    fail(Status::invalid_argument, "`{}` has {} dimensions, and may have 2", name, array.dimensions);
  if (array.buffer == nullptr) fail(Status::invalid_argument, "`{}` has no buffer", name);
  const auto& buffer = object<runtime::Buffer>(array.buffer, name);
  if (buffer.pinned()) fail(Status::invalid_argument, "`{}` is in a pinned buffer, which is for copies only", name);
  if (array.type == GPUSHIM_ANY_REAL)
    fail(Status::invalid_argument, "`{}` must say whether its elements are f32 or f64", name);

  constexpr std::array kRanks{View::Rank::element, View::Rank::vector, View::Rank::matrix};
  View view{ops::element_type(buffer.device(), Type(array.type)), kRanks[array.dimensions], &buffer.device(),
            buffer.allocation};
  view.name = name;
  view.rows = array.dimensions > 0 ? array.rows : 1;
  view.columns = array.dimensions > 1 ? array.columns : 1;
  // A vector whose `dimensions` was left at 0 must not pass for its first element.
  if (array.dimensions == 0 && (array.rows > 1 || array.columns > 1))
    fail(Status::invalid_argument, "`{}` has sizes and 0 dimensions: give 1 for a vector or 2 for a matrix", name);
  const uint64_t size = view.element_size();
  if (array.order == GPUSHIM_STRIDED) {
    place_by_strides(array, buffer.size / size, view);
  } else {
    place_by_order(array, buffer.size / size, view);
  }
  if (view.is_empty()) return view;
  if ((buffer.origin | buffer.offset) % size != 0)
    fail(Status::invalid_argument, "the buffer of {} does not start at a multiple of {} bytes", view.title(), size);
  view.at = int64_t(buffer.offset / size + array.offset);
  return view;
}

runtime::Ref<runtime::Buffer> allocate(runtime::Device& device, gpushim_array& wanted) {
  is_column_major(wanted.order, "order");
  const Type type = ops::element_type(device, Type(wanted.type));
  wanted.type = gpushim_type(type);
  return runtime::Buffer::create(device, ops::bytes_of(device, type, wanted.rows, wanted.columns), false);
}

}  // namespace shim::api
