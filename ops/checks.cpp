#include "ops/checks.hpp"

#include <cmath>

#include "runtime/properties.hpp"

namespace shim::ops {
namespace {

// The bytes of a view that is not empty: `count` runs of `length`, `pitch` apart.
struct Runs {
  explicit Runs(const View& given) {
    const View view = given.is_by_columns() ? given : given.transposed();
    const uint64_t size = view.element_size();
    start = uint64_t(view.at) * size + (view.device->info.has_addresses ? view.allocation->memory->handle : 0);
    const bool is_strided = view.rows > 1 && view.down != 1;  // which only a vector is
    length = is_strided ? size : view.rows * size;
    count = is_strided ? view.rows : view.columns;
    pitch = count > 1 ? uint64_t(is_strided ? view.down : view.across) * size : length;
  }

  uint64_t end() const { return start + (count - 1) * pitch + length; }

  bool meets(uint64_t from, uint64_t size) const {
    const uint64_t first_that_ends_later = from < start + length ? 0 : (from - start - length) / pitch + 1;
    return first_that_ends_later < count && start + first_that_ends_later * pitch < from + size;
  }

  uint64_t start, length, count, pitch;
};

// Two buffers may wrap the same memory.
bool may_share_memory(const View& a, const View& b) {
  if (a.is_scalar() || b.is_scalar() || a.is_empty() || b.is_empty()) return false;
  return a.device->info.has_addresses || a.allocation->memory->handle == b.allocation->memory->handle;
}

bool overlap(const View& first, const View& second) {
  if (!may_share_memory(first, second)) return false;
  Runs a(first), b(second);
  if (a.end() <= b.start || b.end() <= a.start) return false;
  // With one pitch, two runs that meet can be moved back together until one is a first.
  if (a.pitch == b.pitch) return a.meets(b.start, b.length) || b.meets(a.start, a.length);
  if (a.count > b.count) std::swap(a, b);
  for (uint64_t run = 0; run < a.count; ++run) {
    if (b.meets(a.start + run * a.pitch, a.length)) return true;
  }
  return false;
}

bool are_same(const View& a, const View& b) {
  return may_share_memory(a, b) && Runs(a).start == Runs(b).start && a.element_size() == b.element_size() &&
         a.rows == b.rows && a.columns == b.columns && (a.rows == 1 || a.down == b.down) &&
         (a.columns == 1 || a.across == b.across);
}

}  // namespace

Type element_type(Device& device, Type type) {
  const bool is_default = type == Type::any_real;
  if (is_default) type = runtime::default_real(device);
  if (type != Type::f32 && type != Type::f64 && type != Type::i32 && type != Type::i64) {
    fail(Status::invalid_argument, "an array holds f32, f64, i32 or i64, not {}",
         uint32_t(type) <= uint32_t(Type::any_real) ? name_of(type) : sprint("the type {}", int(type)));
  }
  if (type == Type::f64 && !device.info.fp64) {
    fail(Status::unsupported, "{} has no fp64, and so no arrays of f64: {}, or choose a device with the selector fp64",
         device.title(), is_default ? "unset GPUSHIM_REAL" : "ask for f32 or the default real type");
  }
  return type;
}

void require_array(const View& view) {
  if (view.is_scalar()) fail(Status::invalid_argument, "{} must be a vector or a matrix", view.title());
}

void require_real(const View& view, const char* work) {
  if (!is_real(view.type))
    fail(Status::invalid_argument, "{} needs f32 or f64, so convert {} first", work, view.title());
}

void require_square(const View& view, const char* work) {
  if (view.rows != view.columns) fail(Status::invalid_argument, "{} needs a square matrix, not {}", work, view.title());
}

void require_same_device(const View& array, const View& other) {
  require_array(array), require_array(other);
  if (array.device != other.device)
    fail(Status::invalid_argument, "{} and {} are on different devices: copy one over", array.title(), other.title());
}

void require_same_type(const View& array, const View& other) {
  if (array.type != other.type)
    fail(Status::invalid_argument, "{} and {} differ in type: convert one", array.title(), other.title());
}

void require_type(const View& view, Type type, const View& because_of, const char* work) {
  if (view.type != type) {
    fail(Status::invalid_argument, "{} of {} is of {}, so it cannot go in {}", work, because_of.title(), name_of(type),
         view.title());
  }
}

void require_same_shape(const View& array, const View& other) {
  if (array.rows != other.rows || array.columns != other.columns)
    fail(Status::invalid_argument, "{} and {} differ in shape", array.title(), other.title());
}

void require_length(const View& view, uint64_t length, const View& because_of, const char* work) {
  if (view.count() != length || (view.rows != 1 && view.columns != 1)) {
    fail(Status::invalid_argument, "{} of {} is a vector of {}, which {} is not", work, because_of.title(), length,
         view.title());
  }
}

void require_apart(const View& out, const View& in) {
  if (overlap(out, in))
    fail(Status::invalid_argument, "the output {} overlaps {}, and must have memory of its own", out.title(),
         in.title());
}

void require_apart_or_same(const View& out, const View& in) {
  if (!are_same(out, in) && overlap(out, in)) {
    fail(Status::invalid_argument, "the output {} overlaps {}, and must be the very same elements or others",
         out.title(), in.title());
  }
}

View scalar_like(const View& array, const View& scalar) {
  if (!scalar.is_scalar()) fail(Status::invalid_argument, "{} must be a scalar", scalar.title());
  if (scalar.type != Type::any_integer && scalar.type != Type::any_real)
    return require_same_type(array, scalar), scalar;
  const bool is_whole = scalar.type == Type::any_integer;
  const auto whole = scalar.value<int64_t>();
  const auto real = scalar.value<double>();
  const double limit = array.type == Type::i32 ? 0x1p31 : 0x1p63;
  const bool fits = is_whole              ? array.type != Type::i32 || whole == int32_t(whole)
                    : is_real(array.type) ? array.type == Type::f64 || std::isinf(float(real)) == std::isinf(real)
                                          : real >= -limit && real < limit && real == std::floor(real);
  if (!fits) {
    fail(Status::invalid_argument, "`{}` is {}, which an element of {} cannot hold", scalar.name,
         is_whole ? sprint("{}", whole) : sprint("{}", real), array.title());
  }
  return is_whole ? View::scalar(array.type, whole) : View::scalar(array.type, real);
}

View operand_like(const View& array, const View& other) {
  if (other.is_scalar()) return scalar_like(array, other);
  require_same_device(array, other);
  require_same_type(array, other);
  require_same_shape(array, other);
  return other;
}

}  // namespace shim::ops
