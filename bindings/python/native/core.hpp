// Declarations shared by the files of gpushim._core, the only part of the package that calls the C API.
// ../gpushim/_core.pyi documents the module as Python sees it.
#pragma once

#define Py_LIMITED_API 0x030A0000  // NOLINT(bugprone-reserved-identifier): Python's name
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <gpushim_ops.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace python {

// Owns one reference to a handle.
struct Object {
  PyObject head;
  void* handle;
};

// An array. Its handle is a buffer that spans its lowest to its highest element.
struct ArrayBase {
  bool is_read_only() const { return (element & GPUSHIM_ELEMENT_READ_ONLY) != 0; }

  Object object;
  PyObject *device, *shape, *dtype;
  PyObject* strides;  // in elements, or None if they are contiguous in row-major order
  long long origin;   // the position of its first element in the buffer
  unsigned long long size;
  gpushim_type type;     // for arithmetic, or UNKNOWN
  gpushim_type element;  // for a launch, with its flags. A complex number or a record counts as its parts
};

// What a launch needs to know in order to read other libraries' values. Kernel._facts() gives them.
struct KernelFacts {
  bool is_known;
  int dlpack_device_type, dlpack_device_id;
  unsigned long long number_parameters;  // a bit for each of the first 64 parameters that takes any number
  unsigned long long vector_parameters;  // the same for those that take a vector by value
};

struct KernelBase {
  Object object;
  KernelFacts facts;  // filled in on first use
};

extern PyTypeObject *object_type, *array_base_type;

// What the package's Python code has registered with bind(): the class for each kind of handle, and some callables
// and tables.
struct Registry {
  PyObject *device, *queue, *event, *code, *program, *kernel, *graph, *array, *image, *sampler;
  PyObject* dtypes;        // a dict from each gpushim_type of element to its dtype
  PyObject* run_operator;  // the general path for an operator; it takes the operation and the operands
  PyObject* error;         // makes the exception for a message, a status's name and a driver's code
  PyObject *describe_producer, *element_of, *element_of_data_type;  // _producers.py has the functions of those names
};
extern Registry registry;

// Thrown after the Python error indicator has been set, to unwind to guarded_call().
struct PythonError {};

// Holds the references and the temporary memory of one call from Python.
//
// At exit, Python ends a daemon thread that retakes the GIL by unwinding its stack. No destructor may touch Python
// then, and none may be running. So the references are released by drop(), which guarded_call() calls and unwinding
// skips.
class CallScope {
 public:
  // Takes over a new reference, and throws if it is null.
  PyObject* own(PyObject* object);
  void drop();

  // Zeroed memory that lasts until the call returns.
  template <class T>
  T* scratch(size_t count = 1) {
    return static_cast<T*>(memory_.emplace_back(new T[count](), std::default_delete<T[]>()).get());
  }

 private:
  // The first few references go here, so that the usual launch allocates nothing for them.
  std::array<PyObject*, 16> first_owned_;
  size_t first_count_ = 0;
  std::vector<PyObject*> more_owned_;
  std::vector<std::shared_ptr<void>> memory_;
};

// Runs `body(scope)`, which returns a new reference. A C++ exception becomes a Python one and a null result.
template <class Body>
PyObject* guarded_call(const Body& body) {
  CallScope scope;
  PyObject* result = nullptr;
  try {
    result = body(scope);
  } catch (const PythonError&) {
    result = nullptr;
  } catch (const std::bad_alloc&) {
    result = PyErr_NoMemory();
  }
  scope.drop();
  return result;
}

// Runs `work`, which must not throw, with the GIL released. Every library call needs this, since it may wait for a
// thread that needs the GIL to run a collector or a listener.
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

// While a guard exists whose may_use_python() was true, the interpreter does not finalize. callbacks.cpp says why.
class CallbackGuard {
 public:
  CallbackGuard();
  CallbackGuard(const CallbackGuard&) = delete;
  CallbackGuard& operator=(const CallbackGuard&) = delete;
  ~CallbackGuard();

  bool may_use_python() const;
};

// The positional arguments of one of the module's functions.
using Args = std::span<PyObject* const>;

// ---- errors.cpp
// check() and refuse() raise gpushim.Error, and refuse_type() a TypeError. After an interrupted call, check() raises
// what the signal handler raised.
void check(gpushim_status status);
PyObject* new_error(gpushim_status status);  // for this thread's latest failure
[[noreturn]] void refuse(const std::string& message);
[[noreturn]] void refuse_type(const std::string& message);
void require_count(Args args, size_t count);
std::string repr_of(CallScope& scope, PyObject* object);

// Calls the library, and raises if that fails.
template <class Work>
void call(const Work& work) {
  check(without_gil(work));
}

// ---- conversions.cpp
inline ArrayBase* as_array_base(PyObject* object) {
  return PyObject_TypeCheck(object, array_base_type) != 0 ? reinterpret_cast<ArrayBase*>(object) : nullptr;
}
// Returns null for None. The object must be an instance of `type`, or any handle if `type` is null.
void* handle_of(PyObject* object, PyObject* type = nullptr);
gpushim_buffer* buffer_of(PyObject* object);  // which must be contiguous
void require_writable(PyObject* object);      // which passes anything but a read-only array
uint64_t size_of(CallScope& scope, PyObject* object);
int64_t integer_of(PyObject* object);
const char* text_of(CallScope& scope, PyObject* object);  // null for None
const gpushim_build_options* options_of(CallScope& scope, PyObject* options);

// These take over the reference to the handle, even if they fail.
PyObject* adopt(PyObject* type, void* handle);
PyObject* adopt_device(gpushim_device* device);

PyObject* to_python(const char* text);
PyObject* to_python(const gpushim_value& value);
PyObject* to_python(const gpushim_report& report);
PyObject* to_python(const gpushim_attempt& attempt);
PyObject* to_python(const gpushim_signature& signature);
PyObject* to_python(const gpushim_parameter& parameter);
PyObject* to_python(const gpushim_native& native);
PyObject* to_python(const gpushim_determinant& determinant);
PyObject* to_python(const gpushim_trace_event& event);

// ---- arrays.cpp
// Takes over the reference to the buffer.
PyObject* adopt_array(gpushim_buffer* buffer, const ArrayBase& fields);
gpushim_array operand_of(PyObject* object);
std::vector<PyType_Slot> operator_slots();
PyObject* new_array(CallScope& scope, Args args);
PyObject* compute_contiguous(CallScope& scope, Args args);
PyObject* reduce_whole(CallScope& scope, Args args);
PyObject* array_compute(CallScope& scope, Args args);
PyObject* array_result(CallScope& scope, Args args);

// ---- contiguous_arrays.cpp
PyObject* allocate_numbers(CallScope& scope, Args args);
PyObject* view_rows(CallScope& scope, Args args);

// ---- launches.cpp
PyObject* launch(PyObject* kernel, PyObject* arguments, PyObject* keywords);
PyObject* resident_groups(CallScope& scope, Args args);
PyObject* graph_launch(CallScope& scope, Args args);
PyObject* graph_set_argument(CallScope& scope, Args args);

// ---- images.cpp
PyObject* image_create(CallScope& scope, Args args);
PyObject* image_fill(CallScope& scope, Args args);
PyObject* copy_region(CallScope& scope, Args args);
PyObject* graph_fill_image(CallScope& scope, Args args);
PyObject* graph_copy_region(CallScope& scope, Args args);
PyObject* array_map(CallScope& scope, Args args);
PyObject* array_unmap(CallScope& scope, Args args);

// ---- dlpack.cpp
PyObject* import_dlpack(CallScope& scope, Args args);
PyObject* export_dlpack(CallScope& scope, Args args);

// ---- tensors.cpp
// Reads the tensors of one launch.
class TensorReader {
 public:
  // Empty unless the value is another library's tensor that the kernel can take by its address.
  std::optional<gpushim_argument> try_read(CallScope& scope, PyObject* value, const KernelFacts& kernel);

  uint64_t stream = 0;  // on CUDA, the current stream of the library whose tensor was read last

 private:
  PyTypeObject* stream_source_ = nullptr;  // the type that `stream` was asked for, so that it is not asked again
};
// A Python number for one of NumPy's, and null for any other value.
PyObject* try_read_numpy_number(CallScope& scope, PyObject* value);

// ---- owners.cpp
PyObject* buffer_wrap(CallScope& scope, Args args);
// Keeps a reference to the object until the work that is on the queue now has finished.
void keep_until_done(gpushim_queue* queue, PyObject* object);
void release_finished_owners();
PyObject* release_owners(CallScope& scope, Args args);

// ---- waits.cpp
void wait_for(gpushim_queue* queue);
PyObject* queue_wait(CallScope& scope, Args args);
PyObject* event_wait(CallScope& scope, Args args);

// ---- callbacks.cpp
PyObject* open_callbacks(CallScope& scope, Args args);
PyObject* close_callbacks(CallScope& scope, Args args);
PyObject* trace_listen(CallScope& scope, Args args);
PyObject* event_on_done(CallScope& scope, Args args);
// If a signal handler raised an exception during this thread's latest call, sets it again and returns true.
bool restore_interruption();

// ---- function_table.cpp
PyMethodDef* functions();

// ---- module.cpp
PyObject* bind(CallScope& scope, Args args);

}  // namespace python
