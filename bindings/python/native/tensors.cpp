// Reads another library's tensor as an address and a stream, with no Python frame and no wrapped buffer. It also reads
// NumPy's numbers, which users of CuPy are used to passing.
//
// It reads only what can go straight to a launch. For anything else it gives up, and ../gpushim/_borrowing.py then
// shares the tensor in the general way, or says why it cannot.
#include "dlpack.hpp"

// After Python.h.
#include <map>
#include <tuple>

namespace python {
namespace {

// How to read the tensors of one type. ../gpushim/_producers.py describes the fields.
struct Producer {
  const dlpack::ExchangeTable* table = nullptr;
  PyObject *export_capsule = Py_None, *current_stream = Py_None, *stream_attribute = Py_None;
  int is_torch = 0;
  PyObject *get_attributes = Py_None, *to_number = Py_None;
};

// The newest version of the table that gpushim can use, or null.
const dlpack::ExchangeTable* table_in(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, dlpack::kTableCapsule) == 0) return nullptr;
  const auto* table = static_cast<const dlpack::ExchangeTable*>(PyCapsule_GetPointer(capsule, dlpack::kTableCapsule));
  while (table != nullptr && table->version.major != dlpack::kVersion.major) table = table->prev_api;
  return table;
}

Producer producer_of(CallScope& scope, PyTypeObject* type) {
  // A known type is kept alive, so that no other gets its address. The limit is for programs that keep making classes.
  constexpr size_t kMaxKnownTypes = 256;
  static auto& known = *new std::map<PyTypeObject*, Producer>;
  if (const auto found = known.find(type); found != known.end()) return found->second;

  PyObject* described = scope.own(PyObject_CallFunctionObjArgs(registry.describe_producer, type, nullptr));
  Producer producer;
  PyObject* table = nullptr;
  if (PyArg_ParseTuple(described, "OOOOpOO", &table, &producer.export_capsule, &producer.current_stream,
                       &producer.stream_attribute, &producer.is_torch, &producer.get_attributes,
                       &producer.to_number) == 0) {
    throw PythonError();
  }
  producer.table = table_in(table);
  if (known.size() < kMaxKnownTypes) {
    known.emplace(type, producer);
    Py_INCREF(type);
    Py_INCREF(described);
  }
  return producer;
}

// The `element` of a gpushim_argument. The rule is the one for gpushim's own arrays, so Python is asked, once.
gpushim_type element_of(CallScope& scope, const DLTensor& tensor) {
  static auto& known = *new std::map<std::tuple<int, int, int, bool>, gpushim_type>;
  const DLDataType type = tensor.dtype;
  const bool has_three_columns = tensor.ndim > 0 && tensor.shape[tensor.ndim - 1] == 3;
  const std::tuple<int, int, int, bool> key{type.code, type.bits, type.lanes, has_three_columns};
  if (const auto found = known.find(key); found != known.end()) return found->second;
  PyObject* element = scope.own(PyObject_CallFunction(registry.element_of_data_type, "(iii)O", type.code, type.bits,
                                                      type.lanes, has_three_columns ? Py_True : Py_False));
  return known.emplace(key, gpushim_type(integer_of(element))).first->second;
}

// The number of its elements, unless they are not contiguous in row-major order.
std::optional<uint64_t> contiguous_count(const DLTensor& tensor) {
  int64_t count = 1;
  bool is_contiguous = true;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    if (tensor.shape[axis] > 1 && tensor.strides != nullptr && tensor.strides[axis] != count) is_contiguous = false;
    count *= tensor.shape[axis];
  }
  return is_contiguous || count == 0 ? std::optional(uint64_t(count)) : std::nullopt;
}

bool is_on(const DLTensor& tensor, const KernelFacts& kernel) {
  const DLDeviceType type = tensor.device.device_type;
  if (kernel.dlpack_device_type == kDLCPU) return type == kDLCPU || type == kDLCUDAHost;
  return kernel.dlpack_device_type == kDLCUDA && (type == kDLCUDA || type == kDLCUDAManaged) &&
         tensor.device.device_id == kernel.dlpack_device_id;
}

// Whether DLPack's account of a PyTorch tensor is wrong. torch_problem() in _producers.py describes each case.
bool is_misdescribed(CallScope& scope, PyObject* value, const DLTensor& tensor) {
  static PyObject* const kIsConj = PyUnicode_InternFromString("is_conj");
  static PyObject* const kIsNeg = PyUnicode_InternFromString("is_neg");
  static PyObject* const kStorageOffset = PyUnicode_InternFromString("storage_offset");
  const auto ask = [&](PyObject* method) { return scope.own(PyObject_CallMethodObjArgs(value, method, nullptr)); };
  if (tensor.dtype.code == kDLComplex && ask(kIsConj) == Py_True) return true;
  // A negated view comes from conj().imag, so it starts at an odd element. To ask costs 0.1 us for each tensor.
  const bool starts_at_odd_element = (address_of(tensor) & (tensor.dtype.bits / 8U)) != 0;
  if (starts_at_odd_element && ask(kIsNeg) == Py_True) return true;
  // On CUDA, the launch asks the driver about the address.
  return tensor.device.device_type == kDLCPU &&
         address_of(tensor) == size_of(scope, ask(kStorageOffset)) * tensor.dtype.bits / 8;
}

uint64_t current_stream(CallScope& scope, const Producer& producer, int device_id) {
  if (producer.table != nullptr) {
    void* stream = nullptr;
    if (producer.table->current_work_stream(kDLCUDA, device_id, &stream) != 0) throw PythonError();
    return reinterpret_cast<uint64_t>(stream);
  }
  PyObject* device = scope.own(PyLong_FromLong(device_id));
  PyObject* stream = scope.own(PyObject_CallFunctionObjArgs(producer.current_stream, device, nullptr));
  return size_of(scope, scope.own(PyObject_GetAttr(stream, producer.stream_attribute)));
}

PyObject* export_capsule(const Producer& producer, PyObject* value) {
  if (producer.table == nullptr) return PyObject_CallFunctionObjArgs(producer.export_capsule, value, nullptr);
  dlpack::VersionedTensor* tensor = nullptr;
  return producer.table->managed_tensor_from_py_object_no_sync(value, &tensor) == 0 ? capsule_owning(tensor) : nullptr;
}

std::optional<gpushim_argument> read_dlpack(CallScope& scope, const Producer& producer, PyObject* value,
                                            const KernelFacts& kernel) {
  DLTensor tensor{};
  bool is_read_only = false;
  if (producer.table != nullptr && producer.table->dltensor_from_py_object_no_sync != nullptr) {
    if (producer.table->dltensor_from_py_object_no_sync(value, &tensor) != 0) throw PythonError();
  } else {
    const CapsuleContents contents = read_capsule(scope.own(export_capsule(producer, value)));
    tensor = contents.tensor;
    is_read_only = contents.is_read_only;
  }

  const std::optional<uint64_t> count = contiguous_count(tensor);
  const unsigned element_bits = unsigned{tensor.dtype.bits} * tensor.dtype.lanes;
  if (!count || element_bits % 8 != 0 || !is_on(tensor, kernel)) return std::nullopt;
  const gpushim_type element = element_of(scope, tensor) | (is_read_only ? gpushim_type{GPUSHIM_ELEMENT_READ_ONLY} : 0);
  if (producer.is_torch != 0 && *count > 0 && is_misdescribed(scope, value, tensor)) return std::nullopt;
  return gpushim_arg_address(address_of(tensor), *count * (element_bits / 8), element);
}

// For CuPy, whose attributes are quicker to read than its DLPack capsule is to make.
std::optional<gpushim_argument> read_attributes(CallScope& scope, const Producer& producer, PyObject* value,
                                                const KernelFacts& kernel) {
  enum : Py_ssize_t { kAddress, kBytes, kDevice, kIsContiguous, kShape, kDtype };
  PyObject* attributes = scope.own(PyObject_CallFunctionObjArgs(producer.get_attributes, value, nullptr));
  const auto get = [&](Py_ssize_t index) { return PyTuple_GetItem(attributes, index); };
  const bool is_on_device = kernel.dlpack_device_type == kDLCUDA && integer_of(get(kDevice)) == kernel.dlpack_device_id;
  if (!is_on_device || get(kIsContiguous) != Py_True) return std::nullopt;
  const Py_ssize_t axes = PyTuple_Size(get(kShape));
  const bool has_three_columns = axes > 0 && integer_of(PyTuple_GetItem(get(kShape), axes - 1)) == 3;
  PyObject* element = scope.own(
      PyObject_CallFunctionObjArgs(registry.element_of, get(kDtype), has_three_columns ? Py_True : Py_False, nullptr));
  return gpushim_arg_address(size_of(scope, get(kAddress)), size_of(scope, get(kBytes)),
                             gpushim_type(integer_of(element)));
}

}  // namespace

PyObject* try_read_numpy_number(CallScope& scope, PyObject* value) {
  PyObject* convert = producer_of(scope, Py_TYPE(value)).to_number;
  return convert != Py_None ? scope.own(PyObject_CallFunctionObjArgs(convert, value, nullptr)) : nullptr;
}

std::optional<gpushim_argument> TensorReader::try_read(CallScope& scope, PyObject* value, const KernelFacts& kernel) {
  const Producer producer = producer_of(scope, Py_TYPE(value));
  if (producer.table == nullptr && producer.export_capsule == Py_None) return std::nullopt;
  try {
    const auto read = producer.table == nullptr && producer.get_attributes != Py_None ? read_attributes : read_dlpack;
    const std::optional<gpushim_argument> argument = read(scope, producer, value, kernel);
    if (argument && kernel.dlpack_device_type == kDLCUDA && stream_source_ != Py_TYPE(value)) {
      stream = current_stream(scope, producer, kernel.dlpack_device_id);
      stream_source_ = Py_TYPE(value);
    }
    return argument;
  } catch (const PythonError&) {
    if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw;  // such as KeyboardInterrupt
    PyErr_Clear();
    return std::nullopt;
  }
}

}  // namespace python
