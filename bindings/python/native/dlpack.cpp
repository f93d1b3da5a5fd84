// Makes and consumes DLPack capsules: the versioned ones of DLPack 1.x, and the plain ones that came before.
#include "dlpack.hpp"

// After Python.h.
#include <memory>
#include <vector>

namespace python {
namespace {

using dlpack::VersionedTensor;

// A consumer renames a capsule from kFresh to kUsed, and must then call the deleter itself. Here that is left to a
// second capsule, named kOwner.
template <class Managed>
struct Names {
  static constexpr bool kIsVersioned = std::is_same_v<Managed, VersionedTensor>;
  static constexpr const char* kFresh = kIsVersioned ? dlpack::kVersionedCapsule : dlpack::kPlainCapsule;
  static constexpr const char* kUsed = kIsVersioned ? "used_dltensor_versioned" : "used_dltensor";
  static constexpr const char* kOwner = "gpushim.tensor";
};

template <class Managed>
void delete_tensor(PyObject* capsule) {
  const bool is_fresh = PyCapsule_IsValid(capsule, Names<Managed>::kFresh) != 0;
  const char* name = is_fresh ? Names<Managed>::kFresh : Names<Managed>::kOwner;
  if (PyCapsule_IsValid(capsule, name) == 0) return;
  auto* tensor = static_cast<Managed*>(PyCapsule_GetPointer(capsule, name));
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

// Consumes the capsule, and returns one that owns its tensor.
template <class Managed>
PyObject* take_tensor(CallScope& scope, PyObject* capsule) {
  void* managed = PyCapsule_GetPointer(capsule, Names<Managed>::kFresh);
  PyObject* owner = PyCapsule_New(managed, Names<Managed>::kOwner, delete_tensor<Managed>);
  if (owner != nullptr) PyCapsule_SetName(capsule, Names<Managed>::kUsed);
  return scope.own(owner);
}

bool is_versioned(PyObject* capsule) { return PyCapsule_IsValid(capsule, dlpack::kVersionedCapsule) != 0; }

PyObject* tuple_of(const int64_t* numbers, int count) {
  if (numbers == nullptr && count > 0) Py_RETURN_NONE;
  PyObject* tuple = PyTuple_New(count);
  for (int at = 0; tuple != nullptr && at < count; ++at) PyTuple_SetItem(tuple, at, PyLong_FromLongLong(numbers[at]));
  return tuple;
}

// Only one of its two tensors is handed out.
struct Exported {
  DLManagedTensor plain{};
  VersionedTensor versioned{};
  gpushim_buffer* buffer = nullptr;
  std::vector<int64_t> shape, strides;
};

// The consumer may call this with or without the GIL. The release must run without it, since it may wait for a thread
// that needs the GIL.
template <class Managed>
void delete_exported(Managed* tensor) {
  const std::unique_ptr<Exported> exported(static_cast<Exported*>(tensor->manager_ctx));
  const CallbackGuard guard;
  if (!guard.may_use_python()) {
    gpushim_release(exported->buffer);  // safe, since no callback asks for the GIL any more
    return;
  }
  const PyGILState_STATE state = PyGILState_Ensure();
  without_gil([&] { gpushim_release(exported->buffer); });
  PyGILState_Release(state);
}

template <class Managed>
PyObject* capsule_of(Managed& managed, const DLTensor& tensor, Exported& exported) {
  managed.dl_tensor = tensor;
  managed.manager_ctx = &exported;
  managed.deleter = delete_exported<Managed>;
  PyObject* capsule = PyCapsule_New(&managed, Names<Managed>::kFresh, delete_tensor<Managed>);
  if (capsule == nullptr) throw PythonError();
  return capsule;
}

}  // namespace

CapsuleContents read_capsule(PyObject* capsule) {
  if (!is_versioned(capsule)) {
    const auto* plain = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, dlpack::kPlainCapsule));
    if (plain == nullptr) throw PythonError();
    return {plain->dl_tensor, false};
  }
  const auto& versioned = *static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule, dlpack::kVersionedCapsule));
  if (versioned.version.major != dlpack::kVersion.major) {
    PyErr_Format(PyExc_BufferError, "it is of DLPack %u.%u, and gpushim reads 1.x", versioned.version.major,
                 versioned.version.minor);
    throw PythonError();
  }
  return {versioned.dl_tensor, (versioned.flags & dlpack::kReadOnly) != 0};
}

PyObject* capsule_owning(VersionedTensor* tensor) {
  return PyCapsule_New(tensor, dlpack::kVersionedCapsule, delete_tensor<VersionedTensor>);
}

PyObject* import_dlpack(CallScope& scope, Args args) {
  require_count(args, 1);
  PyObject* capsule = args[0];
  const auto [tensor, is_read_only] = read_capsule(capsule);
  PyObject* owner = is_versioned(capsule) ? take_tensor<VersionedTensor>(scope, capsule)
                                          : take_tensor<DLManagedTensor>(scope, capsule);
  return Py_BuildValue("OK(iii)NNO", owner, static_cast<unsigned long long>(address_of(tensor)), tensor.dtype.code,
                       tensor.dtype.bits, tensor.dtype.lanes, tuple_of(tensor.shape, tensor.ndim),
                       tuple_of(tensor.strides, tensor.ndim), is_read_only ? Py_True : Py_False);
}

PyObject* export_dlpack(CallScope& scope, Args args) {
  require_count(args, 7);
  auto* buffer = static_cast<gpushim_buffer*>(handle_of(args[0], registry.array));
  const ArrayBase& array = *as_array_base(args[0]);
  auto exported = std::make_unique<Exported>();
  DLTensor tensor{};
  int device_type = 0;
  if (PyArg_ParseTuple(args[2], "ii", &device_type, &tensor.device.device_id) == 0 ||
      PyArg_ParseTuple(args[3], "bbH", &tensor.dtype.code, &tensor.dtype.bits, &tensor.dtype.lanes) == 0) {
    throw PythonError();
  }
  for (Py_ssize_t axis = 0; axis < PyTuple_Size(array.shape); ++axis) {
    exported->shape.push_back(integer_of(PyTuple_GetItem(array.shape, axis)));
    exported->strides.push_back(integer_of(PyTuple_GetItem(args[4], axis)));
  }
  tensor.data = reinterpret_cast<void*>(size_of(scope, args[1]));
  tensor.device.device_type = DLDeviceType(device_type);
  tensor.ndim = int(exported->shape.size());
  tensor.shape = exported->shape.data();
  tensor.strides = exported->strides.data();

  const bool is_versioned = args[5] == Py_True, is_copied = args[6] == Py_True;
  exported->versioned.version = dlpack::kVersion;
  exported->versioned.flags = (array.is_read_only() ? dlpack::kReadOnly : 0) | (is_copied ? dlpack::kIsCopied : 0);
  PyObject* capsule = is_versioned ? capsule_of(exported->versioned, tensor, *exported)
                                   : capsule_of(exported->plain, tensor, *exported);
  gpushim_retain(buffer);
  exported.release()->buffer = buffer;
  return capsule;
}

}  // namespace python
