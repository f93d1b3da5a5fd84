// Launches and arithmetic, for the usual operands. Anything else gives NotImplemented, and Python prepares it.
#include "core.hpp"

// After Python.h.
#include <array>
#include <cstring>
#include <memory>

namespace python {
namespace {

Storage* as_storage(PyObject* object) {
  return PyObject_TypeCheck(object, storage_type) != 0 ? reinterpret_cast<Storage*>(object) : nullptr;
}

// Any integer that fits in 64 bits with a sign.
bool read_integer(PyObject* object, int64_t& value) {
  int overflow = 0;
  if (!PyLong_CheckExact(object)) return false;
  value = PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0;
}

// A struct that ctypes has filled in, as bytes.
template <class Struct>
bool read_struct(PyObject* object, Struct& value) {
  if (!PyBytes_CheckExact(object) || PyBytes_Size(object) != sizeof value) return false;
  std::memcpy(&value, PyBytes_AsString(object), sizeof value);
  return true;
}

bool read_argument(PyObject* object, bool is_prepared, gpushim_argument& argument) {
  argument = {};
  if (is_prepared) return read_struct(object, argument);
  if (read_integer(object, argument.value.i64)) {
    argument.type = GPUSHIM_ANY_INTEGER;
  } else if (PyFloat_CheckExact(object)) {
    argument.type = GPUSHIM_ANY_REAL, argument.value.f64 = PyFloat_AsDouble(object);
  } else if (const Storage* storage = as_storage(object)) {
    argument = gpushim_arg_buffer(handle_of<gpushim_buffer>(object)), argument.element = storage->element;
  }
  return argument.type != GPUSHIM_UNKNOWN;
}

// The count of axes, or 0.
uint16_t read_sizes(PyObject* object, uint64_t* sizes) {
  const bool is_tuple = PyTuple_CheckExact(object);
  const Py_ssize_t count = is_tuple ? PyTuple_Size(object) : 1;
  for (Py_ssize_t axis = 0; axis < count; ++axis) {
    int64_t size = 0;
    if (count > 3 || !read_integer(is_tuple ? PyTuple_GetItem(object, axis) : object, size) || size < 0) return 0;
    sizes[axis] = uint64_t(size);
  }
  return uint16_t(count);
}

bool read_range(PyObject* size, PyObject* local, gpushim_range& range) {
  range = gpushim_range_1d(0);
  range.dimensions = read_sizes(size, range.global);
  return range.dimensions > 0 && (local == Py_None || read_sizes(local, range.local) == range.dimensions);
}

bool read_operand(PyObject* object, const Storage& like, gpushim_array& array) {
  array = gpushim_scalar_integer(0);
  if (read_integer(object, array.value.i64)) return true;
  if (PyFloat_CheckExact(object)) return array = gpushim_scalar_real(PyFloat_AsDouble(object)), true;
  const Storage* storage = as_storage(object);
  if (storage == nullptr || PyObject_RichCompareBool(storage->layout, like.layout, Py_EQ) != 1) return false;
  array = {sizeof array, 1, like.element, 0, handle_of<gpushim_buffer>(object), 0, like.count, 1, 0, {}};
  return true;
}

}  // namespace

PyObject* launch(PyObject* /*module*/, PyObject* const* given, Py_ssize_t /*count*/) {
  enum { kKernel, kTarget, kStep, kSize, kLocal, kArguments, kIsPrepared };
  const bool is_prepared = given[kIsPrepared] == Py_True;
  gpushim_range range;
  if (!(is_prepared ? read_struct(given[kSize], range) : read_range(given[kSize], given[kLocal], range)))
    Py_RETURN_NOTIMPLEMENTED;
  if (given[kTarget] != Py_None && PyObject_TypeCheck(given[kTarget], object_type) == 0) Py_RETURN_NOTIMPLEMENTED;

  const auto count = uint32_t(PyTuple_Size(given[kArguments]));
  std::array<gpushim_argument, 16> few;
  const std::unique_ptr<gpushim_argument[]> many(count > few.size() ? new (std::nothrow) gpushim_argument[count]
                                                                    : nullptr);
  gpushim_argument* arguments = count > few.size() ? many.get() : few.data();
  if (arguments == nullptr) return PyErr_NoMemory();
  for (uint32_t at = 0; at < count; ++at) {
    if (!read_argument(PyTuple_GetItem(given[kArguments], at), is_prepared, arguments[at])) Py_RETURN_NOTIMPLEMENTED;
  }

  auto* kernel = handle_of<gpushim_kernel>(given[kKernel]);
  const bool records = given[kStep] != Py_None;
  const auto step = uint32_t(records ? PyLong_AsUnsignedLongMask(given[kStep]) : 0);
  const gpushim_status status = without_gil([&] {
    return records
               ? gpushim_graph_launch(handle_of<gpushim_graph>(given[kTarget]), step, kernel, &range, arguments, count)
               : gpushim_launch(handle_of<gpushim_queue>(given[kTarget]), kernel, &range, arguments, count);
  });
  return status == GPUSHIM_OK ? Py_NewRef(Py_None) : raise(status);
}

PyObject* combine(PyObject* /*module*/, PyObject* const* given, Py_ssize_t /*count*/) {
  PyObject* model = as_storage(given[1]) != nullptr ? given[1] : given[2];
  const Storage& like = *reinterpret_cast<Storage*>(model);
  gpushim_array x, y, out;
  if (like.element == GPUSHIM_UNKNOWN || !read_operand(given[1], like, x) || !read_operand(given[2], like, y))
    Py_RETURN_NOTIMPLEMENTED;
  const auto operation = gpushim_binary(PyLong_AsLong(given[0]));
  const gpushim_status status = without_gil([&] {
    gpushim_status found = gpushim_vector_create(like.device, like.element, like.count, &out);
    if (found == GPUSHIM_OK) found = gpushim_array_binary(nullptr, operation, &out, &x, &y);
    if (found != GPUSHIM_OK) gpushim_release(out.buffer);
    return found;
  });
  return status == GPUSHIM_OK ? new_storage(Py_TYPE(model), out.buffer, like) : raise(status);
}

}  // namespace python
