// Converts handles, numbers, strings and the C API's small structs to and from Python objects.
#include "core.hpp"

// After Python.h.
#include <cstring>
#include <map>

namespace python {
namespace {

// Converts each item of the list `owner.name`, and returns them as a C array.
template <class T, class Convert>
const T* list_of(CallScope& scope, PyObject* owner, const char* name, uint64_t& count, const Convert& convert) {
  PyObject* items = scope.own(PySequence_Tuple(scope.own(PyObject_GetAttrString(owner, name))));
  count = uint64_t(PyTuple_Size(items));
  T* list = scope.scratch<T>(count);
  for (uint64_t at = 0; at < count; ++at) list[at] = convert(PyTuple_GetItem(items, Py_ssize_t(at)));
  return list;
}

}  // namespace

void* handle_of(PyObject* object, PyObject* type) {
  if (object == Py_None) return nullptr;
  PyTypeObject* wanted = type != nullptr ? reinterpret_cast<PyTypeObject*>(type) : object_type;
  if (PyObject_TypeCheck(object, wanted) == 0) {
    PyErr_Format(PyExc_TypeError, "expected a %S, not a %S", wanted, Py_TYPE(object));
    throw PythonError();
  }
  return reinterpret_cast<Object*>(object)->handle;
}

gpushim_buffer* buffer_of(PyObject* object) {
  const ArrayBase* array = as_array_base(object);
  if (array != nullptr && array->strides != Py_None)
    refuse("expected a contiguous array, not a strided view: call copy() on it");
  return static_cast<gpushim_buffer*>(handle_of(object));
}

void require_writable(PyObject* object) {
  const ArrayBase* array = as_array_base(object);
  if (array != nullptr && array->is_read_only())
    refuse("the array is read-only, because the tensor that it shares is read-only or broadcast: write to its copy()");
}

uint64_t size_of(CallScope& scope, PyObject* object) {
  PyObject* number = PyLong_CheckExact(object) ? object : scope.own(PyNumber_Index(object));
  const uint64_t size = PyLong_AsUnsignedLongLong(number);
  if (size == UINT64_MAX && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    refuse("sizes, offsets and counts must be from 0 to 2**64 - 1, not " + repr_of(scope, number));
  }
  return size;
}

int64_t integer_of(PyObject* object) {
  const int64_t value = PyLong_AsLongLong(object);
  if (value == -1 && PyErr_Occurred() != nullptr) throw PythonError();
  return value;
}

const char* text_of(CallScope& scope, PyObject* object) {
  if (object == Py_None) return nullptr;
  PyObject* text = scope.own(PyOS_FSPath(object));
  if (!PyBytes_Check(text)) text = scope.own(PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape"));
  const char* bytes = PyBytes_AsString(text);
  if (std::strlen(bytes) != size_t(PyBytes_Size(text))) refuse(repr_of(scope, object) + " has a null character");
  return bytes;
}

// `options` is an instance of Options, from _programs.py.
const gpushim_build_options* options_of(CallScope& scope, PyObject* options) {
  const auto text = [&](PyObject* item) { return text_of(scope, item); };
  const auto header = [&](PyObject* item) {
    gpushim_header one{};
    PyObject* name = nullptr;
    Py_ssize_t size = 0;
    if (PyArg_ParseTuple(item, "Oy#", &name, &one.data, &size) == 0) throw PythonError();
    one.name = text_of(scope, name);
    one.size = uint64_t(size);
    return one;
  };
  const auto code = [](PyObject* item) { return static_cast<gpushim_code*>(handle_of(item, registry.code)); };
  auto& made = *scope.scratch<gpushim_build_options>();
  made.struct_size = sizeof made;
  made.math = uint32_t(integer_of(scope.own(PyObject_GetAttrString(options, "math"))));
  made.selector = text(scope.own(PyObject_GetAttrString(options, "selector")));
  made.defines = list_of<const char*>(scope, options, "defines", made.define_count, text);
  made.include_folders = list_of<const char*>(scope, options, "include_folders", made.include_folder_count, text);
  made.headers = list_of<gpushim_header>(scope, options, "headers", made.header_count, header);
  made.cuda_flags = list_of<const char*>(scope, options, "cuda_flags", made.cuda_flag_count, text);
  made.opencl_flags = list_of<const char*>(scope, options, "opencl_flags", made.opencl_flag_count, text);
  made.link = list_of<gpushim_code*>(scope, options, "link", made.link_count, code);
  made.instantiate = list_of<const char*>(scope, options, "instantiate", made.instantiate_count, text);
  return &made;
}

PyObject* adopt(PyObject* type, void* handle) {
  PyObject* made = PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type), 0);
  if (made == nullptr) {
    without_gil([&] { gpushim_release(handle); });
    throw PythonError();
  }
  reinterpret_cast<Object*>(made)->handle = handle;
  return made;
}

// Each device has one object, which lasts as long as the process.
PyObject* adopt_device(gpushim_device* device) {
  static auto& known = *new std::map<gpushim_device*, PyObject*>;
  PyObject* made = adopt(registry.device, device);
  const auto [place, is_first] = known.try_emplace(device, made);
  PyObject* kept = Py_NewRef(place->second);
  if (!is_first) Py_DECREF(made);
  return kept;
}

PyObject* to_python(const char* text) {
  if (text == nullptr) Py_RETURN_NONE;
  return PyUnicode_DecodeUTF8(text, Py_ssize_t(std::strlen(text)), "replace");
}

PyObject* to_python(const gpushim_value& value) {
  if (value.kind == GPUSHIM_VALUE_TEXT) return to_python(value.text);
  if (value.kind == GPUSHIM_VALUE_BOOLEAN) return PyBool_FromLong(value.integers[0] != 0);
  if (value.kind == GPUSHIM_VALUE_INTEGER) return PyLong_FromLongLong(value.integers[0]);
  PyObject* list = PyTuple_New(Py_ssize_t(value.count));
  for (uint64_t at = 0; list != nullptr && at < value.count; ++at)
    PyTuple_SetItem(list, Py_ssize_t(at), PyLong_FromLongLong(value.integers[at]));
  return list;
}

PyObject* to_python(const gpushim_report& report) {
  return Py_BuildValue("NNNI", PyBool_FromLong(report.ok), to_python(report.version), to_python(report.reason),
                       report.attempt_count);
}

PyObject* to_python(const gpushim_attempt& attempt) {
  return Py_BuildValue("NNNN", to_python(attempt.path), PyBool_FromLong(attempt.ok), to_python(attempt.outcome),
                       to_python(attempt.advice));
}

PyObject* to_python(const gpushim_signature& signature) {
  return Py_BuildValue("NNi", to_python(signature.name), to_python(signature.symbol), signature.parameter_count);
}

PyObject* to_python(const gpushim_parameter& parameter) {
  return Py_BuildValue("NiiNNNIINN", to_python(parameter.name), parameter.type, parameter.element,
                       to_python(parameter.type_name), PyLong_FromUnsignedLongLong(parameter.size),
                       PyBool_FromLong(parameter.read_only), parameter.image_kind, parameter.image_access,
                       PyBool_FromLong(parameter.is_sampler), PyLong_FromUnsignedLongLong(parameter.width));
}

PyObject* to_python(const gpushim_native& native) { return PyLong_FromUnsignedLongLong(native.handle); }

PyObject* to_python(const gpushim_determinant& determinant) {
  return Py_BuildValue("ddd", determinant.value, determinant.sign, determinant.log_magnitude);
}

PyObject* to_python(const gpushim_trace_event& event) {
  using Wide = unsigned long long;
  return Py_BuildValue("INNNNKKKK", event.kind, to_python(event.source), to_python(event.name), to_python(event.kernel),
                       to_python(event.line), Wide{event.track}, Wide{event.start}, Wide{event.duration},
                       Wide{event.bytes});
}

}  // namespace python
