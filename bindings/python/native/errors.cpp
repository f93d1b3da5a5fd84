// How a call fails.
#include "core.hpp"

namespace python {
namespace {

[[noreturn]] void raise_error(const char* message, gpushim_status status, int driver_code) {
  PyObject* error =
      PyObject_CallFunction(bound.error, "Nsi", to_python(message), gpushim_status_name(status), driver_code);
  if (error != nullptr) PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error)), error);
  Py_XDECREF(error);
  throw Raised();
}

}  // namespace

PyObject* Scope::own(PyObject* object) {
  if (object == nullptr) throw Raised();
  owned_.push_back(object);
  return object;
}

void Scope::drop() {
  for (PyObject* object : owned_) Py_DECREF(object);
}

void check(gpushim_status status) {
  if (status == GPUSHIM_OK) return;
  if (status == GPUSHIM_INTERRUPTED && restore_interruption()) throw Raised();
  // The interpreter is exiting, so this daemon thread gets no garbage collection. It ends quietly, as it soon would.
  if (status == GPUSHIM_OUT_OF_MEMORY && !Gate().is_open()) {
    PyErr_SetNone(PyExc_SystemExit);
    throw Raised();
  }
  raise_error(gpushim_last_error(), status, gpushim_last_driver_code());
}

void refuse(const std::string& message) { raise_error(message.c_str(), GPUSHIM_INVALID_ARGUMENT, 0); }

void refuse_type(const std::string& message) {
  PyErr_SetString(PyExc_TypeError, message.c_str());
  throw Raised();
}

void require_count(Given given, size_t count) {
  if (given.size() != count)
    refuse_type("this takes " + std::to_string(count) + " arguments, not " + std::to_string(given.size()));
}

std::string repr_of(Scope& scope, PyObject* object) {
  return text_of(scope, scope.own(PyUnicode_FromFormat("%.60R", object)));
}

}  // namespace python
