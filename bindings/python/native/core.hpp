// What the parts of gpushim._core share. It holds only what ctypes cannot do, or cannot do quickly.
#pragma once

#define Py_LIMITED_API 0x030A0000  // NOLINT(bugprone-reserved-identifier): Python's name
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <gpushim_ops.h>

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
  gpushim_type element;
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
template <class Work>
auto without_gil(const Work& work) {
  struct Released {
    ~Released() { PyEval_RestoreThread(thread); }
    PyThreadState* thread = PyEval_SaveThread();
  } released;
  return work();
}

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

}  // namespace python
