// What the parts of gpushim._core share. It holds only what ctypes cannot do, or cannot do quickly.
#pragma once

#define Py_LIMITED_API 0x030A0000  // NOLINT(bugprone-reserved-identifier): Python's name
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <gpushim_ops.h>

#include <type_traits>

namespace python {

// Owns one reference to a handle.
struct Object {
  PyObject head;
  void* handle;
};

// An Object whose handle is a buffer.
struct Storage {
  Object object;
  gpushim_device* device;
  gpushim_type element;           // for arithmetic
  gpushim_type argument_element;  // for a launch, where a complex number or a record counts as its parts
  unsigned long long count;
  PyObject* layout;  // equal for arrays of one device, shape and type
};

extern PyTypeObject *object_type, *storage_type;

// Null for None.
template <class Handle>
Handle* handle_of(PyObject* object) {
  return object == Py_None ? nullptr : static_cast<Handle*>(reinterpret_cast<Object*>(object)->handle);
}

// Any call of gpushim's may wait for a thread that needs the GIL, for a collector or a listener.
//
// At exit, taking the GIL back ends a daemon thread by unwinding its stack. That aborts the process if it passes
// through a destructor or a noexcept function, so this uses neither. `work` must not throw.
template <class Work>
auto without_gil(const Work& work) {
  PyThreadState* thread = PyEval_SaveThread();
  if constexpr (std::is_void_v<decltype(work())>) {
    work();
    PyEval_RestoreThread(thread);
  } else {
    const auto result = work();
    PyEval_RestoreThread(thread);
    return result;
  }
}

// While one that is open lives, the interpreter does not begin to finalize. callbacks.cpp says why.
class Gate {
 public:
  Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  bool is_open() const;
};

// Raises gpushim.Error for this thread's latest failure, and returns null.
PyObject* raise(gpushim_status status);

// Takes over the reference to the buffer, even if it fails.
PyObject* new_storage(PyTypeObject* type, gpushim_buffer* buffer, const Storage& like);

// _core.pyi describes these.
PyObject* launch(PyObject* kernel, PyObject* given, PyObject* keywords);
PyObject* combine(PyObject* module, PyObject* const* given, Py_ssize_t count);
PyObject* take_tensor(PyObject* module, PyObject* capsule);
PyObject* give_tensor(PyObject* module, PyObject* given);
PyObject* wrap(PyObject* module, PyObject* given);
PyObject* drop_owners(PyObject* module, PyObject* nothing);
PyObject* open_callbacks(PyObject* module, PyObject* given);
PyObject* close_callbacks(PyObject* module, PyObject* nothing);
PyObject* is_shut_out(PyObject* module, PyObject* nothing);
PyObject* listen(PyObject* module, PyObject* is_on);
PyObject* raise_interruption(PyObject* module, PyObject* nothing);

}  // namespace python
