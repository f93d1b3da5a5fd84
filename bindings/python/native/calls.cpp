// Launches and arithmetic, for the usual operands. Anything else is left to Python.
#include "core.hpp"

// After Python.h.
#include <array>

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

bool read_argument(PyObject* object, gpushim_argument& argument) {
  argument = {};
  if (read_integer(object, argument.value.i64)) {
    argument.type = GPUSHIM_ANY_INTEGER;
  } else if (PyFloat_CheckExact(object)) {
    argument.type = GPUSHIM_ANY_REAL, argument.value.f64 = PyFloat_AsDouble(object);
  } else if (const Storage* storage = as_storage(object)) {
    argument = gpushim_arg_buffer(handle_of<gpushim_buffer>(object));
    argument.element = storage->argument_element;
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

// From the keywords size, local and queue, if there is no other.
bool read_keywords(PyObject* keywords, gpushim_range& range, gpushim_queue*& queue) {
  static PyObject *const kSize = PyUnicode_InternFromString("size"),
                         *const kLocal = PyUnicode_InternFromString("local"),
                         *const kQueue = PyUnicode_InternFromString("queue");
  uint16_t local_axes = 0;
  range = gpushim_range_1d(0), range.dimensions = 0;
  PyObject *name = nullptr, *value = nullptr;
  for (Py_ssize_t at = 0; keywords != nullptr && PyDict_Next(keywords, &at, &name, &value) != 0;) {
    if (name == kSize) {
      range.dimensions = read_sizes(value, range.global);
    } else if (name == kLocal) {
      if (value != Py_None && (local_axes = read_sizes(value, range.local)) == 0) return false;
    } else if (name == kQueue && (value == Py_None || PyObject_TypeCheck(value, object_type) != 0)) {
      queue = handle_of<gpushim_queue>(value);
    } else {
      return false;
    }
  }
  return range.dimensions > 0 && (local_axes == 0 || local_axes == range.dimensions);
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

PyObject* launch(PyObject* kernel, PyObject* given, PyObject* keywords) {
  gpushim_range range;
  gpushim_queue* queue = nullptr;
  std::array<gpushim_argument, 32> arguments;
  const auto count = size_t(PyTuple_Size(given));
  bool is_usual = count <= arguments.size() && read_keywords(keywords, range, queue);
  for (size_t at = 0; is_usual && at < count; ++at)
    is_usual = read_argument(PyTuple_GetItem(given, Py_ssize_t(at)), arguments[at]);
  if (!is_usual) {
    PyObject* method = PyObject_GetAttrString(kernel, "_launch");
    PyObject* result = method != nullptr ? PyObject_Call(method, given, keywords) : nullptr;
    Py_XDECREF(method);
    return result;
  }
  const gpushim_status status = without_gil([&] {
    return gpushim_launch(queue, handle_of<gpushim_kernel>(kernel), &range, arguments.data(), uint32_t(count));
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
