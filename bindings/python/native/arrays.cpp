// Makes Array objects, converts operands to gpushim_array, and holds the fast path of the arithmetic operators.
#include "core.hpp"

// After Python.h.
#include <algorithm>
#include <array>
#include <cstring>

namespace python {
namespace {

using Operands = std::array<gpushim_array, 3>;

// Returns false unless the object is a float, or an int that fits an int64.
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

// Reads the tuple that _core.pyi calls a Scalar.
gpushim_array typed_scalar(PyObject* pair) {
  gpushim_array scalar = gpushim_scalar_integer(0);
  const char* bytes = nullptr;
  Py_ssize_t size = 0;
  if (PyArg_ParseTuple(pair, "iy#", &scalar.type, &bytes, &size) == 0) throw PythonError();
  std::memcpy(&scalar.value, bytes, std::min(size_t(size), sizeof scalar.value));
  return scalar;
}

// Reads the tuple that _core.pyi calls a StridedView.
gpushim_array strided_view(PyObject* fields) {
  ArrayBase* array_base = nullptr;
  PyObject *shape = nullptr, *strides = nullptr;
  long long first = 0;
  if (PyArg_ParseTuple(fields, "O!LO!O!", array_base_type, &array_base, &first, &PyTuple_Type, &shape, &PyTuple_Type,
                       &strides) == 0) {
    throw PythonError();
  }
  const Py_ssize_t dimensions = PyTuple_Size(shape);
  const auto along = [&](PyObject* numbers, Py_ssize_t axis) {
    return axis < dimensions ? integer_of(PyTuple_GetItem(numbers, axis)) : 1;
  };
  gpushim_array array = gpushim_new_array(array_base->type, GPUSHIM_STRIDED);
  array.dimensions = uint32_t(dimensions);
  array.buffer = static_cast<gpushim_buffer*>(array_base->object.handle);
  array.offset = uint64_t(array_base->origin + first);
  array.rows = uint64_t(along(shape, 0));
  array.columns = uint64_t(along(shape, 1));
  array.leading = uint64_t(along(strides, 0));
  array.value.i64 = along(strides, 1);
  return array;
}

uint32_t read_operands(Args args, Operands& operands) {
  if (args.size() > operands.size()) refuse_type("no operation takes that many operands");
  std::transform(args.begin(), args.end(), operands.begin(), operand_of);
  return uint32_t(args.size());
}

bool have_one_shape(const ArrayBase& a, const ArrayBase& b) {
  return a.shape == b.shape || PyObject_RichCompareBool(a.shape, b.shape, Py_EQ) == 1;
}

PyObject* dtype_of(gpushim_type type) {
  PyObject* key = PyLong_FromLong(type);
  PyObject* dtype = key != nullptr ? PyObject_GetItem(registry.dtypes, key) : nullptr;
  Py_XDECREF(key);
  Py_XDECREF(dtype);  // the dict keeps it
  return dtype;
}

// The fast path. Contiguous arrays of one shape can be treated as vectors, whatever their rank. Returns null, with no
// exception set, for any other operands.
PyObject* try_compute_contiguous(gpushim_operation operation, Args args) {
  Operands operands;
  if (args.size() > operands.size()) refuse_type("no operation takes that many operands");
  const ArrayBase* reference = nullptr;
  for (size_t at = 0; at < args.size(); ++at) {
    gpushim_array& operand = operands[at];
    if (read_plain_number(args[at], operand)) continue;
    const ArrayBase* array_base = as_array_base(args[at]);
    if (array_base == nullptr || array_base->strides != Py_None || array_base->type == GPUSHIM_UNKNOWN) return nullptr;
    if (reference != nullptr && !have_one_shape(*reference, *array_base)) return nullptr;
    reference = array_base;
    operand = gpushim_new_array(array_base->type, GPUSHIM_ROW_MAJOR);
    operand.buffer = static_cast<gpushim_buffer*>(array_base->object.handle);
    operand.rows = array_base->size;
  }
  if (reference == nullptr) return nullptr;

  gpushim_array out = gpushim_new_array(GPUSHIM_UNKNOWN, GPUSHIM_ROW_MAJOR);
  call([&] {
    return gpushim_array_compute(nullptr, operation, GPUSHIM_PROMOTE, &out, operands.data(), uint32_t(args.size()));
  });
  // The result has the operands' device and shape, but perhaps another type.
  ArrayBase fields = *reference;
  fields.element &= ~GPUSHIM_ELEMENT_READ_ONLY;
  if (out.type != reference->type) {
    fields.type = out.type;
    fields.element = out.type | (reference->element & GPUSHIM_ELEMENT_TRIPLES);
    fields.dtype = dtype_of(out.type);
    if (fields.dtype == nullptr) {
      without_gil([&] { gpushim_release(out.buffer); });
      throw PythonError();
    }
  }
  return adopt_array(out.buffer, fields);
}

template <gpushim_operation kOperation>
PyObject* unary_operator(PyObject* x) {
  return guarded_call([&](CallScope& /*scope*/) {
    PyObject* result = try_compute_contiguous(kOperation, {&x, 1});
    return result != nullptr ? result : PyObject_CallFunction(registry.run_operator, "iO", kOperation, x);
  });
}

template <gpushim_operation kOperation>
PyObject* binary_operator(PyObject* x, PyObject* y) {
  return guarded_call([&](CallScope& /*scope*/) {
    PyObject* result = try_compute_contiguous(kOperation, std::array{x, y});
    return result != nullptr ? result : PyObject_CallFunction(registry.run_operator, "iOO", kOperation, x, y);
  });
}

}  // namespace

PyObject* adopt_array(gpushim_buffer* buffer, const ArrayBase& fields) {
  PyObject* made = adopt(registry.array, buffer);
  auto& array_base = *reinterpret_cast<ArrayBase*>(made);
  array_base.device = Py_NewRef(fields.device);
  array_base.shape = Py_NewRef(fields.shape);
  array_base.dtype = Py_NewRef(fields.dtype);
  array_base.strides = Py_NewRef(fields.strides);
  array_base.origin = fields.origin;
  array_base.size = fields.size;
  array_base.type = fields.type;
  array_base.element = fields.element;
  return made;
}

gpushim_array operand_of(PyObject* object) {
  gpushim_array scalar;
  if (read_plain_number(object, scalar)) return scalar;
  if (!PyTuple_Check(object)) refuse_type("an operand must be a number, a Scalar or a StridedView");
  return PyTuple_Size(object) == 2 ? typed_scalar(object) : strided_view(object);
}

PyObject* new_array(CallScope& scope, Args args) {
  require_count(args, 9);
  ArrayBase fields{};
  fields.device = args[1];
  fields.shape = args[2];
  fields.dtype = args[3];
  fields.strides = args[4];
  fields.origin = integer_of(args[5]);
  fields.size = size_of(scope, args[6]);
  fields.type = gpushim_type(integer_of(args[7]));
  fields.element = gpushim_type(integer_of(args[8]));
  gpushim_buffer* buffer = buffer_of(args[0]);
  gpushim_retain(buffer);
  return adopt_array(buffer, fields);
}

PyObject* compute_contiguous(CallScope& /*scope*/, Args args) {
  if (args.empty()) refuse_type("expected an operation and its operands");
  PyObject* result = try_compute_contiguous(gpushim_operation(integer_of(args[0])), args.subspan(1));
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

PyObject* reduce_whole(CallScope& /*scope*/, Args args) {
  require_count(args, 2);
  const auto operation = gpushim_reduction(integer_of(args[0]));
  const gpushim_array x = operand_of(args[1]);
  gpushim_array out = gpushim_scalar_integer(0);
  call([&] { return gpushim_array_compute(nullptr, operation, GPUSHIM_WHOLE | GPUSHIM_PROMOTE, &out, &x, 1); });
  return Py_BuildValue("y#O", &out.value, Py_ssize_t{sizeof out.value}, dtype_of(out.type));
}

PyObject* array_compute(CallScope& /*scope*/, Args args) {
  if (args.size() < 4) refuse_type("expected a queue, an operation, an extent, an output and the operands");
  auto* queue = static_cast<gpushim_queue*>(handle_of(args[0], registry.queue));
  const auto operation = gpushim_operation(integer_of(args[1]));
  const uint32_t flags = uint32_t(integer_of(args[2])) | GPUSHIM_PROMOTE;
  gpushim_array out = operand_of(args[3]);
  if (out.buffer != nullptr) require_writable(PyTuple_GetItem(args[3], 0));
  Operands operands;
  const uint32_t count = read_operands(args.subspan(4), operands);
  call([&] { return gpushim_array_compute(queue, operation, flags, &out, operands.data(), count); });
  Py_RETURN_NONE;
}

PyObject* array_result(CallScope& /*scope*/, Args args) {
  if (args.empty()) refuse_type("expected an operation and its operands");
  const auto operation = gpushim_operation(integer_of(args[0]));
  Operands operands;
  const uint32_t count = read_operands(args.subspan(1), operands);
  gpushim_array result = gpushim_new_array(GPUSHIM_UNKNOWN, GPUSHIM_ROW_MAJOR);
  call([&] { return gpushim_array_result(operation, GPUSHIM_PROMOTE, operands.data(), count, &result); });
  return Py_XNewRef(dtype_of(result.type));
}

}  // namespace python
