// The module's function table. Most entries wrap a C API function, with conversions chosen from its parameter types.
#include "core.hpp"

// After Python.h.
#include <limits>
#include <tuple>

namespace python {
namespace {

PyObject* class_of(gpushim_device* /*type*/) { return registry.device; }
PyObject* class_of(gpushim_queue* /*type*/) { return registry.queue; }
PyObject* class_of(gpushim_event* /*type*/) { return registry.event; }
PyObject* class_of(gpushim_code* /*type*/) { return registry.code; }
PyObject* class_of(gpushim_program* /*type*/) { return registry.program; }
PyObject* class_of(gpushim_kernel* /*type*/) { return registry.kernel; }
PyObject* class_of(gpushim_graph* /*type*/) { return registry.graph; }
PyObject* class_of(gpushim_sampler* /*type*/) { return registry.sampler; }
PyObject* class_of(gpushim_buffer* /*type*/) { return reinterpret_cast<PyObject*>(object_type); }

template <class T>
concept Handle = requires(T value) {
  class_of(value);
};

// An out-parameter becomes the Python function's result, and takes no argument. It is always the last parameter.
template <class T>
concept OutParameter =
    std::is_pointer_v<T> && !Handle<T> && !std::is_same_v<T, void*> && !std::is_const_v<std::remove_pointer_t<T>>;

template <class T>
PyObject* result_of(const T& value) {
  if constexpr (std::is_same_v<T, gpushim_device*>) {
    return adopt_device(value);
  } else if constexpr (Handle<T>) {
    return adopt(class_of(value), value);
  } else if constexpr (std::is_integral_v<T>) {
    return PyLong_FromUnsignedLongLong(uint64_t(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return PyFloat_FromDouble(value);
  } else {
    return to_python(value);
  }
}

template <class T>
T argument_as(CallScope& scope, PyObject* object) {
  if constexpr (std::is_same_v<T, gpushim_buffer*>) {
    return buffer_of(object);
  } else if constexpr (Handle<T>) {
    return static_cast<T>(handle_of(object, class_of(T{})));
  } else if constexpr (std::is_same_v<T, void*>) {
    return handle_of(object);
  } else if constexpr (std::is_integral_v<T>) {
    const uint64_t size = size_of(scope, object);
    const auto max = uint64_t(std::numeric_limits<T>::max());
    if (size > max) refuse(std::to_string(size) + " is too large: the maximum is " + std::to_string(max));
    return T(size);
  } else if constexpr (std::is_same_v<T, const char*>) {
    return text_of(scope, object);
  } else if constexpr (std::is_same_v<T, const void*>) {
    const char* bytes = PyBytes_AsString(object);
    if (bytes == nullptr) throw PythonError();
    return bytes;
  } else if constexpr (std::is_same_v<T, const gpushim_build_options*>) {
    return options_of(scope, object);
  } else {
    auto* array = scope.scratch<gpushim_array>();
    *array = operand_of(object);
    return array;
  }
}

template <class T>
T parameter(CallScope& scope, PyObject* const*& next) {
  if constexpr (OutParameter<T>) {
    T place = scope.scratch<std::remove_pointer_t<T>>();
    if constexpr (requires { place->struct_size; }) place->struct_size = sizeof *place;
    return place;
  } else {
    return argument_as<T>(scope, *next++);
  }
}

// What a C function returns.
enum class Returns { status, value };

template <Returns kReturns, class Result, class... Parameters>
PyObject* call_with(Result (*function)(Parameters...), [[maybe_unused]] CallScope& scope, Args args) {
  constexpr bool kWrites = (OutParameter<Parameters> || ...);
  require_count(args, sizeof...(Parameters) - (kWrites ? 1 : 0));
  [[maybe_unused]] PyObject* const* next = args.data();
  const std::tuple<Parameters...> arguments{parameter<Parameters>(scope, next)...};
  const Result result = without_gil([&] { return std::apply(function, arguments); });
  if constexpr (kReturns == Returns::value) {
    return result_of(result);
  } else if constexpr (kWrites) {
    check(result);
    return result_of(*std::get<sizeof...(Parameters) - 1>(arguments));
  } else {
    check(result);
    Py_RETURN_NONE;
  }
}

template <auto kFunction, Returns kReturns>
PyObject* wrapped(CallScope& scope, Args args) {
  return call_with<kReturns>(kFunction, scope, args);
}

// For a function that returns a status, and writes to the array at that position among its arguments.
template <auto kFunction, size_t kWritten>
PyObject* writing(CallScope& scope, Args args) {
  if (args.size() > kWritten) require_writable(args[kWritten]);
  return call_with<Returns::status>(kFunction, scope, args);
}

// `buffer` is a void* so that it skips buffer_of(), which refuses an array that is not contiguous.
gpushim_status array_buffer_view(void* buffer, uint64_t offset, uint64_t size, gpushim_buffer** part) {
  return gpushim_buffer_view(static_cast<gpushim_buffer*>(buffer), offset, size, part);
}

// Python passes host memory as an integer address.
gpushim_status write_from_address(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t address) {
  return gpushim_buffer_write(queue, buffer, 0, reinterpret_cast<const void*>(address), gpushim_buffer_size(buffer));
}

gpushim_status read_to_address(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t address) {
  return gpushim_buffer_read(queue, buffer, 0, reinterpret_cast<void*>(address), gpushim_buffer_size(buffer));
}

PyObject* device_list(CallScope& scope, Args args) {
  require_count(args, 2);
  const char* selector = text_of(scope, args[0]);
  const auto flags = uint32_t(integer_of(args[1]));
  uint32_t count = 0;
  call([&] { return gpushim_device_list(selector, flags, nullptr, 0, &count); });
  auto* devices = scope.scratch<gpushim_device*>(count);
  call([&] { return gpushim_device_list(selector, flags, devices, count, &count); });
  PyObject* list = scope.own(PyList_New(count));
  for (uint32_t at = 0; at < count; ++at) PyList_SetItem(list, at, adopt_device(devices[at]));
  return Py_NewRef(list);
}

PyObject* code_bytes(CallScope& scope, Args args) {
  require_count(args, 1);
  auto* code = argument_as<gpushim_code*>(scope, args[0]);
  const void* data = nullptr;
  uint64_t size = 0;
  call([&] { return gpushim_code_bytes(code, &data, &size); });
  return PyBytes_FromStringAndSize(static_cast<const char*>(data), Py_ssize_t(size));
}

PyObject* code_pack(CallScope& scope, Args args) {
  if (args.size() < 3 || !PyTuple_Check(args[2])) refuse_type("expected code, its targets, more code and the variants");
  auto* code = argument_as<gpushim_code*>(scope, args[0]);
  const Args listed = args.subspan(3);
  const auto more_count = size_t(PyTuple_Size(args[2]));
  auto* more = scope.scratch<gpushim_code*>(more_count);
  for (size_t at = 0; at < more_count; ++at)
    more[at] = argument_as<gpushim_code*>(scope, PyTuple_GetItem(args[2], Py_ssize_t(at)));
  auto* variants = scope.scratch<const gpushim_build_options*>(listed.size());
  for (size_t at = 0; at < listed.size(); ++at) variants[at] = options_of(scope, listed[at]);
  const gpushim_pack_options options{sizeof options, 0,         text_of(scope, args[1]), variants, listed.size(),
                                     more,           more_count};
  gpushim_code* bundle = nullptr;
  call([&] { return gpushim_code_pack(code, &options, &bundle); });
  return result_of(bundle);
}

template <PyObject* (*kBody)(CallScope&, Args)>
PyObject* module_function(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count) {
  return guarded_call([&](CallScope& scope) { return kBody(scope, {args, size_t(count)}); });
}

template <PyObject* (*kBody)(CallScope&, Args)>
PyMethodDef definition_of(const char* name) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(module_function<kBody>)), METH_FASTCALL,
          nullptr};
}

}  // namespace

PyMethodDef* functions() {
  // OWN is a function of this module. The others wrap gpushim_NAME, which returns a STATUS or a VALUE. One that WRITES
  // to an array returns a status too.
  // clang-format off
#define OWN(name) definition_of<python::name>(#name)
#define STATUS(name) definition_of<wrapped<gpushim_##name, Returns::status>>(#name)
#define VALUE(name) definition_of<wrapped<gpushim_##name, Returns::value>>(#name)
#define WRITES(name, position) definition_of<writing<gpushim_##name, position>>(#name)
  static auto& all = *new std::vector<PyMethodDef>{
      OWN(bind), OWN(open_callbacks), OWN(close_callbacks), OWN(trace_listen), OWN(device_list), OWN(code_bytes),
      OWN(code_pack), OWN(graph_launch), OWN(graph_set_argument), OWN(new_array), OWN(compute_contiguous),
      OWN(array_compute), OWN(array_result), OWN(reduce_whole), OWN(queue_wait), OWN(event_wait), OWN(event_on_done),
      OWN(allocate_numbers), OWN(view_rows), OWN(import_dlpack), OWN(export_dlpack), OWN(buffer_wrap), OWN(release_owners),
      OWN(resident_groups), OWN(image_create), OWN(image_fill), OWN(copy_region), OWN(graph_fill_image),
      OWN(graph_copy_region), OWN(array_map), OWN(array_unmap),
      definition_of<wrapped<array_buffer_view, Returns::status>>("array_buffer_view"),
      definition_of<writing<write_from_address, 1>>("buffer_write"),
      definition_of<wrapped<read_to_address, Returns::status>>("buffer_read"),
      VALUE(version), VALUE(setting_name), VALUE(driver_name), VALUE(buffer_size), VALUE(code_kind_of),
      VALUE(program_log), VALUE(graph_size),
      STATUS(setting_set), STATUS(setting_get), STATUS(trace_begin), STATUS(trace_end), STATUS(driver_report),
      STATUS(driver_attempt), STATUS(device_select), STATUS(device_of), STATUS(device_trim), STATUS(property_get),
      STATUS(property_name), STATUS(native_get), STATUS(queue_create), STATUS(queue_default), STATUS(queue_wrap),
      STATUS(queue_after), STATUS(event_record), STATUS(event_elapsed), STATUS(buffer_create),
      WRITES(buffer_fill, 1), WRITES(buffer_copy, 1), STATUS(code_create), STATUS(code_read), STATUS(program_build),
      STATUS(program_kernel), STATUS(program_global), STATUS(signature_count), STATUS(signature_get),
      STATUS(signature_parameter), STATUS(graph_create), WRITES(graph_copy, 2), WRITES(graph_fill, 2),
      WRITES(graph_append_copy, 1), WRITES(graph_append_fill, 1), STATUS(graph_replay), STATUS(operation_find),
      STATUS(array_lu), STATUS(array_lu_solve), STATUS(array_determinant), STATUS(sampler_create), PyMethodDef{}};
  // clang-format on
  return all.data();
}

}  // namespace python
