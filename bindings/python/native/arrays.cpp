// Makes arrays, and describes them to the library's operations.
#include "core.hpp"

// After Python.h.
#include <algorithm>
#include <array>
#include <cstring>

namespace python {
namespace {

using Operands = std::array<gpushim_array, 3>;

// Takes over the reference to the buffer.
PyObject* adopt_array(gpushim_buffer* buffer, const Storage& fields) {
  PyObject* made = adopt(bound.array, buffer);
  auto& storage = *reinterpret_cast<Storage*>(made);
  storage.device = Py_NewRef(fields.device);
  storage.shape = Py_NewRef(fields.shape);
  storage.dtype = Py_NewRef(fields.dtype);
  storage.strides = Py_NewRef(fields.strides);
  storage.origin = fields.origin;
  storage.size = fields.size;
  storage.type = fields.type;
  storage.element = fields.element;
  return made;
}

// False for anything but a float, or an int that fits 64 bits with a sign.
bool read_plain_number(PyObject* object, gpushim_array& scalar) {
  if (PyFloat_CheckExact(object)) {
    scalar = gpushim_scalar_real(PyFloat_AsDouble(object));
    return true;
  }
  if (!PyLong_CheckExact(object)) return false;
  int overflow = 0;
  scalar = gpushim_scalar_integer(PyLong_AsLongLongAndOverflow(object, &overflow));
  return overflow == 0;
}

gpushim_array typed_scalar(PyObject* pair) {
  gpushim_array scalar = gpushim_scalar_integer(0);
  const char* bytes = nullptr;
  Py_ssize_t size = 0;
  if (PyArg_ParseTuple(pair, "iy#", &scalar.type, &bytes, &size) == 0) throw Raised();
  std::memcpy(&scalar.value, bytes, std::min(size_t(size), sizeof scalar.value));
  return scalar;
}

gpushim_array piece(PyObject* fields) {
  Storage* storage = nullptr;
  PyObject *shape = nullptr, *strides = nullptr;
  long long first = 0;
  if (PyArg_ParseTuple(fields, "O!LO!O!", storage_type, &storage, &first, &PyTuple_Type, &shape, &PyTuple_Type,
                       &strides) == 0) {
    throw Raised();
  }
  const Py_ssize_t dimensions = PyTuple_Size(shape);
  const auto along = [&](PyObject* numbers, Py_ssize_t axis) {
    return axis < dimensions ? integer_of(PyTuple_GetItem(numbers, axis)) : 1;
  };
  gpushim_array array = gpushim_new_array(storage->type, GPUSHIM_STRIDED);
  array.dimensions = uint32_t(dimensions);
  array.buffer = static_cast<gpushim_buffer*>(storage->object.handle);
  array.offset = uint64_t(storage->origin + first);
  array.rows = uint64_t(along(shape, 0));
  array.columns = uint64_t(along(shape, 1));
  array.leading = uint64_t(along(strides, 0));
  array.value.i64 = along(strides, 1);
  return array;
}

uint32_t read_operands(Given given, Operands& operands) {
  if (given.size() > operands.size()) refuse_type("no operation takes that many operands");
  std::transform(given.begin(), given.end(), operands.begin(), operand_of);
  return uint32_t(given.size());
}

bool have_one_shape(const Storage& a, const Storage& b) {
  return a.shape == b.shape || PyObject_RichCompareBool(a.shape, b.shape, Py_EQ) == 1;
}

PyObject* dtype_of(gpushim_type type) {
  PyObject* key = PyLong_FromLong(type);
  PyObject* dtype = key != nullptr ? PyObject_GetItem(bound.dtypes, key) : nullptr;
  Py_XDECREF(key);
  Py_XDECREF(dtype);  // the dict keeps it
  return dtype;
}

// Contiguous arrays of one shape are all just vectors, however many axes they have. It gives null for any others.
PyObject* computed_alike(gpushim_operation operation, Given given) {
  Operands operands;
  if (given.size() > operands.size()) refuse_type("no operation takes that many operands");
  const Storage* model = nullptr;
  for (size_t at = 0; at < given.size(); ++at) {
    gpushim_array& operand = operands[at];
    if (read_plain_number(given[at], operand)) continue;
    const Storage* storage = as_storage(given[at]);
    if (storage == nullptr || storage->strides != Py_None || storage->type == GPUSHIM_UNKNOWN) return nullptr;
    if (model != nullptr && !have_one_shape(*model, *storage)) return nullptr;
    model = storage;
    operand = gpushim_new_array(storage->type, GPUSHIM_ROW_MAJOR);
    operand.buffer = static_cast<gpushim_buffer*>(storage->object.handle);
    operand.rows = storage->size;
  }
  if (model == nullptr) return nullptr;

  gpushim_array out = gpushim_new_array(GPUSHIM_UNKNOWN, GPUSHIM_ROW_MAJOR);
  call([&] {
    return gpushim_array_compute(nullptr, operation, GPUSHIM_PROMOTE, &out, operands.data(), uint32_t(given.size()));
  });
  Storage fields = *model;
  if (out.type != model->type) {
    fields.type = out.type;
    fields.element = out.type | (model->element & GPUSHIM_ELEMENT_TRIPLES);
    fields.dtype = dtype_of(out.type);
    if (fields.dtype == nullptr) {
      without_gil([&] { gpushim_release(out.buffer); });
      throw Raised();
    }
  }
  return adopt_array(out.buffer, fields);
}

template <gpushim_operation kOperation>
PyObject* unary_operator(PyObject* x) {
  return entry([&](Scope& /*scope*/) {
    PyObject* result = computed_alike(kOperation, {&x, 1});
    return result != nullptr ? result : PyObject_CallFunction(bound.operate, "iO", kOperation, x);
  });
}

template <gpushim_operation kOperation>
PyObject* binary_operator(PyObject* x, PyObject* y) {
  return entry([&](Scope& /*scope*/) {
    PyObject* result = computed_alike(kOperation, std::array{x, y});
    return result != nullptr ? result : PyObject_CallFunction(bound.operate, "iOO", kOperation, x, y);
  });
}

}  // namespace

gpushim_array operand_of(PyObject* object) {
  gpushim_array scalar;
  if (read_plain_number(object, scalar)) return scalar;
  if (!PyTuple_Check(object)) refuse_type("an operand is a number, a Scalar or a Piece");
  return PyTuple_Size(object) == 2 ? typed_scalar(object) : piece(object);
}

PyObject* new_array(Scope& scope, Given given) {
  require_count(given, 9);
  Storage fields{};
  fields.device = given[1];
  fields.shape = given[2];
  fields.dtype = given[3];
  fields.strides = given[4];
  fields.origin = integer_of(given[5]);
  fields.size = size_of(scope, given[6]);
  fields.type = gpushim_type(integer_of(given[7]));
  fields.element = gpushim_type(integer_of(given[8]));
  gpushim_buffer* buffer = buffer_of(given[0]);
  gpushim_retain(buffer);
  return adopt_array(buffer, fields);
}

PyObject* compute_alike(Scope& /*scope*/, Given given) {
  if (given.empty()) refuse_type("this takes an operation and its operands");
  PyObject* result = computed_alike(gpushim_operation(integer_of(given[0])), given.subspan(1));
  return result != nullptr ? result : Py_NewRef(Py_None);
}

std::vector<PyType_Slot> operator_slots() {
  const auto slot = [](int number, auto* function) { return PyType_Slot{number, reinterpret_cast<void*>(function)}; };
  return {slot(Py_nb_negative, unary_operator<GPUSHIM_NEGATE>),
          slot(Py_nb_invert, unary_operator<GPUSHIM_BITWISE_NOT>),
          slot(Py_nb_absolute, unary_operator<GPUSHIM_ABS>),
          slot(Py_nb_add, binary_operator<GPUSHIM_ADD>),
          slot(Py_nb_subtract, binary_operator<GPUSHIM_SUBTRACT>),
          slot(Py_nb_multiply, binary_operator<GPUSHIM_MULTIPLY>),
          slot(Py_nb_true_divide, binary_operator<GPUSHIM_TRUE_DIVIDE>),
          slot(Py_nb_floor_divide, binary_operator<GPUSHIM_FLOOR_DIVIDE>),
          slot(Py_nb_remainder, binary_operator<GPUSHIM_REMAINDER>),
          slot(Py_nb_and, binary_operator<GPUSHIM_BITWISE_AND>),
          slot(Py_nb_or, binary_operator<GPUSHIM_BITWISE_OR>),
          slot(Py_nb_xor, binary_operator<GPUSHIM_BITWISE_XOR>)};
}

PyObject* reduce_whole(Scope& /*scope*/, Given given) {
  require_count(given, 2);
  const auto operation = gpushim_reduction(integer_of(given[0]));
  const gpushim_array x = operand_of(given[1]);
  gpushim_array out = gpushim_scalar_integer(0);
  call([&] { return gpushim_array_compute(nullptr, operation, GPUSHIM_WHOLE | GPUSHIM_PROMOTE, &out, &x, 1); });
  return Py_BuildValue("y#O", &out.value, Py_ssize_t{sizeof out.value}, dtype_of(out.type));
}

PyObject* array_compute(Scope& /*scope*/, Given given) {
  if (given.size() < 4) refuse_type("this takes a queue, an operation, an extent, an output and the operands");
  auto* queue = static_cast<gpushim_queue*>(handle_of(given[0], bound.queue));
  const auto operation = gpushim_operation(integer_of(given[1]));
  const uint32_t flags = uint32_t(integer_of(given[2])) | GPUSHIM_PROMOTE;
  gpushim_array out = operand_of(given[3]);
  Operands operands;
  const uint32_t count = read_operands(given.subspan(4), operands);
  call([&] { return gpushim_array_compute(queue, operation, flags, &out, operands.data(), count); });
  Py_RETURN_NONE;
}

PyObject* array_result(Scope& /*scope*/, Given given) {
  if (given.empty()) refuse_type("this takes an operation and its operands");
  const auto operation = gpushim_operation(integer_of(given[0]));
  Operands operands;
  const uint32_t count = read_operands(given.subspan(1), operands);
  gpushim_array result = gpushim_new_array(GPUSHIM_UNKNOWN, GPUSHIM_ROW_MAJOR);
  call([&] { return gpushim_array_result(operation, GPUSHIM_PROMOTE, operands.data(), count, &result); });
  return Py_XNewRef(dtype_of(result.type));
}

}  // namespace python
