// Initializes the module, with its base classes and its constants.
#include "core.hpp"

// After Python.h.
#include <structmember.h>

#include <array>
#include <map>

namespace python {

PyTypeObject *object_type = nullptr, *array_base_type = nullptr;
Registry registry{};

namespace {

void destroy_object(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  if (void* handle = reinterpret_cast<Object*>(self)->handle) without_gil([&] { gpushim_release(handle); });
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

void destroy_array(PyObject* self) {
  const auto& array = *reinterpret_cast<ArrayBase*>(self);
  for (PyObject* field : {array.device, array.shape, array.dtype, array.strides}) Py_XDECREF(field);
  destroy_object(self);
}

PyTypeObject* add_type(PyObject* module, const char* name, int size, PyTypeObject* base, std::vector<PyType_Slot> slots,
                       destructor destroy) {
  slots.push_back({Py_tp_dealloc, reinterpret_cast<void*>(destroy)});
  slots.push_back({});
  PyType_Spec spec{name, size, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots.data()};
  auto* type = reinterpret_cast<PyTypeObject*>(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base)));
  if (type == nullptr || PyModule_AddType(module, type) != 0) throw PythonError();
  return type;
}

void add_types(PyObject* module) {
  static std::array<PyMemberDef, 9> members{
      {{"device", T_OBJECT_EX, offsetof(ArrayBase, device), READONLY, "The device that holds the elements."},
       {"shape", T_OBJECT_EX, offsetof(ArrayBase, shape), READONLY, "The size along each axis."},
       {"dtype", T_OBJECT_EX, offsetof(ArrayBase, dtype), READONLY, "The NumPy dtype of the elements."},
       {"size", T_ULONGLONG, offsetof(ArrayBase, size), READONLY, "The number of elements."},
       {"_strides", T_OBJECT_EX, offsetof(ArrayBase, strides), READONLY, nullptr},
       {"_origin", T_LONGLONG, offsetof(ArrayBase, origin), READONLY, nullptr},
       {"_type", T_INT, offsetof(ArrayBase, type), READONLY, nullptr},
       {"_element", T_INT, offsetof(ArrayBase, element), READONLY, nullptr},
       {}}};
  object_type = add_type(module, "gpushim._core.Object", sizeof(Object), nullptr, {}, destroy_object);
  std::vector<PyType_Slot> array_slots = operator_slots();
  array_slots.push_back({Py_tp_members, members.data()});
  array_base_type =
      add_type(module, "gpushim._core.ArrayBase", sizeof(ArrayBase), object_type, array_slots, destroy_array);
  add_type(module, "gpushim._core.KernelBase", sizeof(KernelBase), object_type,
           {{Py_tp_call, reinterpret_cast<void*>(launch)}}, destroy_object);
}

// An enumeration becomes a dict from each constant's lower-case name to its value.
void add_constants(PyObject* module) {
  // clang-format off
  const std::map<const char*, PyObject*> groups{
      {"TYPES", Py_BuildValue("{si si si si si si si si si si si si si si si si si}",
          "unknown", GPUSHIM_UNKNOWN, "i8", GPUSHIM_I8, "i16", GPUSHIM_I16, "i32", GPUSHIM_I32, "i64", GPUSHIM_I64,
          "u8", GPUSHIM_U8, "u16", GPUSHIM_U16, "u32", GPUSHIM_U32, "u64", GPUSHIM_U64, "f16", GPUSHIM_F16,
          "f32", GPUSHIM_F32, "f64", GPUSHIM_F64, "b8", GPUSHIM_BOOL, "bytes", GPUSHIM_BYTES, "buffer", GPUSHIM_BUFFER,
          "local", GPUSHIM_LOCAL, "native", GPUSHIM_NATIVE)},
      {"CODE_KINDS", Py_BuildValue("{si si si si si si si}",
          "detect", GPUSHIM_CODE_DETECT, "ptx", GPUSHIM_CODE_PTX, "cubin", GPUSHIM_CODE_CUBIN,
          "fatbin", GPUSHIM_CODE_FATBIN, "opencl_c", GPUSHIM_CODE_OPENCL_C, "cuda_cpp", GPUSHIM_CODE_CUDA_CPP,
          "bundle", GPUSHIM_CODE_BUNDLE)},
      {"MATHS", Py_BuildValue("{si si si}",
          "default", GPUSHIM_MATH_DEFAULT, "strict", GPUSHIM_MATH_STRICT, "fast", GPUSHIM_MATH_FAST)},
      {"IMAGE_KINDS", Py_BuildValue("{si si si si si si}",
          "1d", GPUSHIM_IMAGE_1D, "1d_buffer", GPUSHIM_IMAGE_1D_BUFFER, "1d_array", GPUSHIM_IMAGE_1D_ARRAY,
          "2d", GPUSHIM_IMAGE_2D, "2d_array", GPUSHIM_IMAGE_2D_ARRAY, "3d", GPUSHIM_IMAGE_3D)},
      {"ORDERS", Py_BuildValue("{si si si si si si si si si}",
          "r", GPUSHIM_ORDER_R, "a", GPUSHIM_ORDER_A, "rg", GPUSHIM_ORDER_RG, "ra", GPUSHIM_ORDER_RA,
          "rgba", GPUSHIM_ORDER_RGBA, "bgra", GPUSHIM_ORDER_BGRA, "argb", GPUSHIM_ORDER_ARGB,
          "intensity", GPUSHIM_ORDER_INTENSITY, "luminance", GPUSHIM_ORDER_LUMINANCE)},
      {"CHANNEL_TYPES", Py_BuildValue("{si si si si si si si si si si si si}",
          "snorm8", GPUSHIM_CHANNEL_SNORM8, "snorm16", GPUSHIM_CHANNEL_SNORM16, "unorm8", GPUSHIM_CHANNEL_UNORM8,
          "unorm16", GPUSHIM_CHANNEL_UNORM16, "i8", GPUSHIM_CHANNEL_I8, "i16", GPUSHIM_CHANNEL_I16,
          "i32", GPUSHIM_CHANNEL_I32, "u8", GPUSHIM_CHANNEL_U8, "u16", GPUSHIM_CHANNEL_U16, "u32", GPUSHIM_CHANNEL_U32,
          "f16", GPUSHIM_CHANNEL_F16, "f32", GPUSHIM_CHANNEL_F32)},
      {"ACCESSES", Py_BuildValue("{si si si}",
          "read_only", GPUSHIM_READ, "write_only", GPUSHIM_WRITE, "read_write", GPUSHIM_READ | GPUSHIM_WRITE)},
      {"ADDRESSINGS", Py_BuildValue("{si si si si si}",
          "clamp_to_edge", GPUSHIM_ADDRESSING_CLAMP_TO_EDGE, "clamp", GPUSHIM_ADDRESSING_CLAMP,
          "repeat", GPUSHIM_ADDRESSING_REPEAT, "mirrored_repeat", GPUSHIM_ADDRESSING_MIRRORED_REPEAT,
          "none", GPUSHIM_ADDRESSING_NONE)},
      {"FILTERS", Py_BuildValue("{si si}", "nearest", GPUSHIM_FILTER_NEAREST, "linear", GPUSHIM_FILTER_LINEAR)},
      {"TRACE_KINDS", Py_BuildValue("{si si si si}",
          "call", GPUSHIM_TRACE_CALL, "note", GPUSHIM_TRACE_NOTE, "range", GPUSHIM_TRACE_RANGE,
          "work", GPUSHIM_TRACE_WORK)},
      {"ELEMENT_TRIPLES", PyLong_FromLong(GPUSHIM_ELEMENT_TRIPLES)},
      {"ELEMENT_OTHER", PyLong_FromLong(GPUSHIM_ELEMENT_OTHER)},
      {"ELEMENT_READ_ONLY", PyLong_FromLong(GPUSHIM_ELEMENT_READ_ONLY)},
      {"LIST_EACH_CARD_ONCE", PyLong_FromLong(GPUSHIM_LIST_EACH_CARD_ONCE)},
      {"WHOLE", PyLong_FromLong(GPUSHIM_WHOLE)},
      {"EACH_ROW", PyLong_FromLong(GPUSHIM_EACH_ROW)},
      {"FOREVER", PyLong_FromUnsignedLongLong(GPUSHIM_FOREVER)}};
  // clang-format on
  for (const auto& [name, value] : groups) {
    if (PyModule_AddObject(module, name, value) != 0) throw PythonError();
  }
}

}  // namespace

PyObject* bind(CallScope& scope, Args args) {
  require_count(args, 2);
  const std::map<std::string, PyObject**> places{{"Device", &registry.device},
                                                 {"Queue", &registry.queue},
                                                 {"Event", &registry.event},
                                                 {"Code", &registry.code},
                                                 {"Program", &registry.program},
                                                 {"Kernel", &registry.kernel},
                                                 {"Graph", &registry.graph},
                                                 {"Array", &registry.array},
                                                 {"Image", &registry.image},
                                                 {"Sampler", &registry.sampler},
                                                 {"dtypes", &registry.dtypes},
                                                 {"run_operator", &registry.run_operator},
                                                 {"error", &registry.error},
                                                 {"element_of", &registry.element_of},
                                                 {"describe_producer", &registry.describe_producer},
                                                 {"element_of_data_type", &registry.element_of_data_type}};
  const auto found = places.find(text_of(scope, args[0]));
  if (found == places.end()) refuse_type("nothing can be bound to " + repr_of(scope, args[0]));
  *found->second = Py_NewRef(args[1]);
  Py_RETURN_NONE;
}

}  // namespace python

PyMODINIT_FUNC PyInit__core() {  // NOLINT(bugprone-reserved-identifier): Python's name
  using namespace python;
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "gpushim._core", nullptr, -1, functions(), {}, {}, {}, {}};
  return guarded_call([](CallScope& scope) {
    PyObject* module = scope.own(PyModule_Create(&definition));
    add_types(module);
    add_constants(module);
    return Py_NewRef(module);
  });
}
