// Turns failures into Python exceptions, and cleans up after a call.
#include "core.hpp"

namespace python {
namespace {

PyObject* error_of(const char* message, gpushim_status status, int driver_code) {
  return PyObject_CallFunction(registry.error, "Nsi", to_python(message), gpushim_status_name(status), driver_code);
}

// Takes over the reference. If it is null, the failure to make the exception is raised.
[[noreturn]] void raise_error(PyObject* error) {
  if (error != nullptr) PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error)), error);
  Py_XDECREF(error);
  throw PythonError();
}

}  // namespace

PyObject* CallScope::own(PyObject* object) {
  if (object == nullptr) throw PythonError();
  if (first_count_ < first_owned_.size()) {
    first_owned_[first_count_] = object;
    ++first_count_;
  } else {
    more_owned_.push_back(object);
  }
  return object;
}

void CallScope::drop() {
  for (PyObject* object : std::span(first_owned_).first(first_count_)) Py_DECREF(object);
  for (PyObject* object : more_owned_) Py_DECREF(object);
}

PyObject* new_error(gpushim_status status) {
  return error_of(gpushim_last_error(), status, gpushim_last_driver_code());
}

void check(gpushim_status status) {
  if (status == GPUSHIM_OK) return;
  if (status == GPUSHIM_INTERRUPTED && restore_interruption()) throw PythonError();
  // Callbacks are off during exit, so a daemon thread can run out of memory for lack of garbage collection. SystemExit
  // ends it quietly, as the interpreter soon would.
  if (status == GPUSHIM_OUT_OF_MEMORY && !CallbackGuard().may_use_python()) {
    PyErr_SetNone(PyExc_SystemExit);
    throw PythonError();
  }
  raise_error(new_error(status));
}

void refuse(const std::string& message) { raise_error(error_of(message.c_str(), GPUSHIM_INVALID_ARGUMENT, 0)); }

void refuse_type(const std::string& message) {
  PyErr_SetString(PyExc_TypeError, message.c_str());
  throw PythonError();
}

void require_count(Args args, size_t count) {
  if (args.size() != count)
    refuse_type("expected " + std::to_string(count) + " arguments, not " + std::to_string(args.size()));
}

std::string repr_of(CallScope& scope, PyObject* object) {
  return text_of(scope, scope.own(PyUnicode_FromFormat("%.60R", object)));
}

}  // namespace python
