// The module and its types.
#include "core.hpp"

// After Python.h.
#include <structmember.h>

#include <array>

namespace python {

PyTypeObject *object_type = nullptr, *storage_type = nullptr;

namespace {

void destroy_object(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  if (void* handle = handle_of<void>(self)) without_gil([&] { gpushim_release(handle); });
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

void destroy_storage(PyObject* self) {
  Py_XDECREF(reinterpret_cast<Storage*>(self)->layout);
  destroy_object(self);
}

PyObject* new_object(PyTypeObject* type, void* handle) {
  PyObject* made = PyType_GenericAlloc(type, 0);
  if (made == nullptr) return gpushim_release(handle), nullptr;
  reinterpret_cast<Object*>(made)->handle = handle;
  return made;
}

PyObject* adopt(PyObject* /*module*/, PyObject* given) {
  PyTypeObject* type = nullptr;
  unsigned long long handle = 0;
  if (PyArg_ParseTuple(given, "O!K", &PyType_Type, &type, &handle) == 0) return nullptr;
  return new_object(type, reinterpret_cast<void*>(handle));
}

PyObject* adopt_storage(PyObject* /*module*/, PyObject* given) {
  PyTypeObject* type = nullptr;
  PyObject* device = nullptr;
  unsigned long long handle = 0;
  Storage like{};
  if (PyArg_ParseTuple(given, "O!KO!iiKO", &PyType_Type, &type, &handle, object_type, &device, &like.element,
                       &like.argument_element, &like.count, &like.layout) == 0) {
    return nullptr;
  }
  like.device = handle_of<gpushim_device>(device);
  return new_storage(type, reinterpret_cast<gpushim_buffer*>(handle), like);
}

PyTypeObject* add_type(PyObject* module, const char* name, int size, PyTypeObject* base, PyType_Slot own,
                       destructor destroy) {
  std::array<PyType_Slot, 3> slots{{own, {Py_tp_dealloc, reinterpret_cast<void*>(destroy)}, {}}};
  PyType_Spec spec{name, size, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots.data()};
  auto* type = reinterpret_cast<PyTypeObject*>(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base)));
  return type != nullptr && PyModule_AddType(module, type) == 0 ? type : nullptr;
}

template <class Function>
PyCFunction as_method(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

}  // namespace

PyObject* raise(gpushim_status status) {
  if (PyObject* native = PyImport_ImportModule("gpushim._native")) {
    Py_XDECREF(PyObject_CallMethod(native, "check", "i", status));
    Py_DECREF(native);
  }
  return nullptr;
}

PyObject* new_storage(PyTypeObject* type, gpushim_buffer* buffer, const Storage& like) {
  PyObject* made = new_object(type, buffer);
  if (auto* storage = reinterpret_cast<Storage*>(made)) {
    storage->device = like.device, storage->element = like.element, storage->count = like.count;
    storage->argument_element = like.argument_element;
    storage->layout = Py_NewRef(like.layout);
  }
  return made;
}

}  // namespace python

PyMODINIT_FUNC PyInit__core() {  // NOLINT(bugprone-reserved-identifier): Python's name
  using namespace python;
  static std::array<PyMethodDef, 13> functions{{{"adopt", adopt, METH_VARARGS, nullptr},
                                                {"adopt_storage", adopt_storage, METH_VARARGS, nullptr},
                                                {"combine", as_method(combine), METH_FASTCALL, nullptr},
                                                {"take_tensor", take_tensor, METH_O, nullptr},
                                                {"give_tensor", give_tensor, METH_VARARGS, nullptr},
                                                {"wrap", wrap, METH_VARARGS, nullptr},
                                                {"drop_owners", drop_owners, METH_NOARGS, nullptr},
                                                {"open_callbacks", open_callbacks, METH_VARARGS, nullptr},
                                                {"close_callbacks", close_callbacks, METH_NOARGS, nullptr},
                                                {"is_shut_out", is_shut_out, METH_NOARGS, nullptr},
                                                {"listen", python::listen, METH_O, nullptr},
                                                {"raise_interruption", raise_interruption, METH_NOARGS, nullptr},
                                                {}}};
  static std::array<PyMemberDef, 2> of_object{
      {{"_handle", T_ULONGLONG, offsetof(Object, handle), READONLY, nullptr}, {}}};
  static std::array<PyMemberDef, 5> of_storage{
      {{"_element", T_INT, offsetof(Storage, element), READONLY, nullptr},
       {"_argument_element", T_INT, offsetof(Storage, argument_element), READONLY, nullptr},
       {"size", T_ULONGLONG, offsetof(Storage, count), READONLY, nullptr},
       {"_layout", T_OBJECT_EX, offsetof(Storage, layout), READONLY, nullptr},
       {}}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "gpushim._core", nullptr, -1, functions.data(), {}, {}, {}, {}};
  PyObject* module = PyModule_Create(&definition);
  if (module == nullptr) return nullptr;
  object_type = add_type(module, "gpushim._core.Object", sizeof(Object), nullptr, {Py_tp_members, of_object.data()},
                         destroy_object);
  if (object_type != nullptr) {
    storage_type = add_type(module, "gpushim._core.Storage", sizeof(Storage), object_type,
                            {Py_tp_members, of_storage.data()}, destroy_storage);
  }
  if (storage_type == nullptr || add_type(module, "gpushim._core.Launcher", sizeof(Object), object_type,
                                          {Py_tp_call, reinterpret_cast<void*>(launch)}, destroy_object) == nullptr) {
    Py_CLEAR(module);
  }
  return module;
}
