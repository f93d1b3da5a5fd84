// Fast paths that allocate and slice contiguous arrays of numbers. In Python, each would take longer than a launch.
// They return None for anything else, which the package then does in the general way, or refuses.
#include "core.hpp"

namespace python {
namespace {

long long size_along(PyObject* shape, Py_ssize_t axis) { return PyLong_AsLongLong(PyTuple_GetItem(shape, axis)); }

// Sets the shape and what follows from it. False unless it is a tuple of sizes whose product is of a plausible size.
bool set_shape(ArrayBase& fields, PyObject* shape) {
  constexpr unsigned long long kMaxSize = 1ULL << 56;  // so that a count of bytes cannot overflow either
  if (!PyTuple_CheckExact(shape)) return false;
  fields.shape = shape;
  fields.size = 1;
  long long last = 0;
  for (Py_ssize_t axis = 0; axis < PyTuple_Size(shape); ++axis) {
    PyObject* size = PyTuple_GetItem(shape, axis);
    int overflow = 0;
    last = PyLong_CheckExact(size) ? PyLong_AsLongLongAndOverflow(size, &overflow) : -1;
    if (last < 0 || __builtin_mul_overflow(fields.size, last, &fields.size) || fields.size > kMaxSize) return false;
  }
  fields.element = fields.type | (last == 3 ? gpushim_type{GPUSHIM_ELEMENT_TRIPLES} : 0);
  return true;
}

// Consecutive rows of an array, and the shape of the view that they make.
struct Rows {
  Py_ssize_t first;
  PyObject* shape;
};

std::optional<Rows> rows_of(CallScope& scope, PyObject* shape, PyObject* key) {
  const Py_ssize_t axes = PyTuple_Size(shape);
  if (axes == 0) return std::nullopt;
  const auto count = Py_ssize_t(size_along(shape, 0));
  if (PyLong_CheckExact(key) && axes > 1) {
    int overflow = 0;
    const long long row = PyLong_AsLongLongAndOverflow(key, &overflow);
    if (overflow != 0 || row < -count || row >= count) return std::nullopt;
    return Rows{Py_ssize_t(row < 0 ? row + count : row), scope.own(PyTuple_GetSlice(shape, 1, axes))};
  }
  if (!PySlice_Check(key)) return std::nullopt;
  Py_ssize_t first = 0, end = 0, step = 0;
  if (PySlice_Unpack(key, &first, &end, &step) != 0) throw PythonError();
  if (step != 1) return std::nullopt;
  const Py_ssize_t length = PySlice_AdjustIndices(count, &first, &end, step);
  PyObject* sliced = scope.own(PyTuple_New(axes));
  PyTuple_SetItem(sliced, 0, Py_NewRef(scope.own(PyLong_FromSsize_t(length))));
  for (Py_ssize_t axis = 1; axis < axes; ++axis) PyTuple_SetItem(sliced, axis, Py_NewRef(PyTuple_GetItem(shape, axis)));
  return Rows{first, sliced};
}

}  // namespace

PyObject* allocate_numbers(CallScope& scope, Args args) {
  require_count(args, 5);
  auto* device = static_cast<gpushim_device*>(handle_of(args[0], registry.device));
  ArrayBase fields{};
  fields.device = args[0];
  fields.dtype = args[2];
  fields.strides = Py_None;
  fields.type = gpushim_type(integer_of(args[3]));
  PyObject* shape = PyLong_CheckExact(args[1]) ? scope.own(PyTuple_Pack(1, args[1])) : args[1];
  if (fields.type == GPUSHIM_UNKNOWN || !set_shape(fields, shape)) Py_RETURN_NONE;
  const uint64_t bytes = fields.size * size_of(scope, args[4]);
  gpushim_buffer* buffer = nullptr;
  call([&] { return gpushim_buffer_create(device, bytes, 0, &buffer); });
  return adopt_array(buffer, fields);
}

PyObject* view_rows(CallScope& scope, Args args) {
  require_count(args, 2);
  auto* whole = static_cast<gpushim_buffer*>(handle_of(args[0], registry.array));
  const ArrayBase& array = *as_array_base(args[0]);
  if (array.strides != Py_None || array.type == GPUSHIM_UNKNOWN || array.size == 0) Py_RETURN_NONE;
  const std::optional<Rows> rows = rows_of(scope, array.shape, args[1]);
  ArrayBase fields = array;
  if (!rows || !set_shape(fields, rows->shape)) Py_RETURN_NONE;
  fields.element |= array.element & GPUSHIM_ELEMENT_READ_ONLY;

  const uint64_t bytes = gpushim_buffer_size(whole);
  const uint64_t row_bytes = bytes / uint64_t(size_along(array.shape, 0)), element_bytes = bytes / array.size;
  gpushim_buffer* part = nullptr;
  call([&] {
    return gpushim_buffer_view(whole, uint64_t(rows->first) * row_bytes, fields.size * element_bytes, &part);
  });
  return adopt_array(part, fields);
}

}  // namespace python
