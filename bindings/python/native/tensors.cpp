// DLPack's capsules, and keeping another library's memory alive while queued work uses it.
#include "core.hpp"

// After Python.h.
#include <dlpack/dlpack.h>

#include <atomic>
#include <memory>
#include <vector>

namespace python {
namespace {

// A consumer renames the capsule, and is then the one to call the deleter.
constexpr const char *kFresh = "dltensor", *kUsed = "used_dltensor", *kOwner = "gpushim.tensor";

void delete_tensor(PyObject* capsule) {
  const char* name = PyCapsule_IsValid(capsule, kFresh) != 0 ? kFresh : kOwner;
  if (PyCapsule_IsValid(capsule, name) == 0) return;
  auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, name));
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

PyObject* tuple_of(const int64_t* numbers, int count) {
  if (numbers == nullptr && count > 0) Py_RETURN_NONE;
  PyObject* tuple = PyTuple_New(count);
  for (int at = 0; tuple != nullptr && at < count; ++at) PyTuple_SetItem(tuple, at, PyLong_FromLongLong(numbers[at]));
  return tuple;
}

struct Given {
  DLManagedTensor tensor{};
  gpushim_buffer* buffer = nullptr;
  std::vector<int64_t> shape;
};

// A consumer may hold the GIL or not. The release must not, since it may wait for a thread that needs the GIL.
void delete_given(DLManagedTensor* tensor) {
  const std::unique_ptr<Given> given(static_cast<Given*>(tensor->manager_ctx));
  const Gate gate;
  if (!gate.is_open()) return gpushim_release(given->buffer);  // no callback asks for the GIL any more
  const PyGILState_STATE state = PyGILState_Ensure();
  without_gil([&] { gpushim_release(given->buffer); });
  PyGILState_Release(state);
}

// gpushim calls a deleter on any thread, which may not have the GIL, so the owner is only listed there.
struct Owner {
  PyObject* object;
  Owner* next = nullptr;
};
std::atomic<Owner*> unneeded{nullptr};

int drop_unneeded(void* /*nothing*/) {
  for (Owner* next = unneeded.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Owner> owner(next);
    next = owner->next;
    Py_DECREF(owner->object);
  }
  return 0;
}

void list_as_unneeded(void* user) {
  auto* owner = static_cast<Owner*>(user);
  Owner* before = unneeded;
  do owner->next = before;
  while (!unneeded.compare_exchange_weak(before, owner));
  const Gate gate;
  if (before == nullptr && gate.is_open()) Py_AddPendingCall(drop_unneeded, nullptr);
}

}  // namespace

PyObject* take_tensor(PyObject* /*module*/, PyObject* capsule) {
  auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, kFresh));
  PyObject* owner = managed != nullptr ? PyCapsule_New(managed, kOwner, delete_tensor) : nullptr;
  if (owner == nullptr) return nullptr;
  PyCapsule_SetName(capsule, kUsed);
  const DLTensor& tensor = managed->dl_tensor;
  return Py_BuildValue("NK(iii)NN", owner, reinterpret_cast<unsigned long long>(tensor.data) + tensor.byte_offset,
                       tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes, tuple_of(tensor.shape, tensor.ndim),
                       tuple_of(tensor.strides, tensor.ndim));
}

PyObject* give_tensor(PyObject* /*module*/, PyObject* arguments) try {
  auto given = std::make_unique<Given>();
  DLTensor& tensor = given->tensor.dl_tensor;
  PyObject *storage = nullptr, *shape = nullptr;
  unsigned long long address = 0;
  int device_type = 0;
  if (PyArg_ParseTuple(arguments, "O!K(ii)(bbH)O!", storage_type, &storage, &address, &device_type,
                       &tensor.device.device_id, &tensor.dtype.code, &tensor.dtype.bits, &tensor.dtype.lanes,
                       &PyTuple_Type, &shape) == 0) {
    return nullptr;
  }
  for (Py_ssize_t axis = 0; axis < PyTuple_Size(shape); ++axis)
    given->shape.push_back(PyLong_AsLongLong(PyTuple_GetItem(shape, axis)));
  tensor.data = reinterpret_cast<void*>(address), tensor.device.device_type = DLDeviceType(device_type);
  tensor.ndim = int(given->shape.size()), tensor.shape = given->shape.data();
  given->tensor.manager_ctx = given.get();
  given->tensor.deleter = delete_given;
  PyObject* capsule = PyCapsule_New(&given->tensor, kFresh, delete_tensor);
  if (capsule != nullptr) gpushim_retain(given.release()->buffer = handle_of<gpushim_buffer>(storage));
  return capsule;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyObject* wrap(PyObject* /*module*/, PyObject* given) {
  PyObject *device = nullptr, *object = nullptr;
  unsigned long long address = 0, size = 0;
  if (PyArg_ParseTuple(given, "O!KKO", object_type, &device, &address, &size, &object) == 0) return nullptr;
  drop_unneeded(nullptr);
  auto* owner = new (std::nothrow) Owner{object};
  if (owner == nullptr) return PyErr_NoMemory();
  gpushim_buffer* buffer = nullptr;
  const gpushim_status status = without_gil([&] {
    return gpushim_buffer_wrap(handle_of<gpushim_device>(device), address, size, list_as_unneeded, owner, &buffer);
  });
  if (status != GPUSHIM_OK) return delete owner, raise(status);
  Py_INCREF(object);
  return PyLong_FromVoidPtr(buffer);
}

PyObject* drop_owners(PyObject* /*module*/, PyObject* /*nothing*/) {
  drop_unneeded(nullptr);
  Py_RETURN_NONE;
}

}  // namespace python
