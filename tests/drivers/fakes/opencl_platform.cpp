// The fake OpenCL vendor's platform and device, and the ways in which it hands out its functions.
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "opencl.hpp"

struct _cl_platform_id : fake::opencl::Object {};  // NOLINT(bugprone-reserved-identifier): OpenCL's name
struct _cl_device_id : fake::opencl::Object {};    // NOLINT(bugprone-reserved-identifier)

namespace fake::opencl {
namespace {

cl_platform_id the_platform() {
  static _cl_platform_id platform;
  return &platform;
}

// The broken variants do their damage as the library loads.
[[maybe_unused]] const bool misbehaves = [] {
  if (is_variant("aborts") || (is_variant("conflicts") && std::getenv("FAKE_VENDOR_LOADED") != nullptr))
    abort_on_misuse("an option is registered more than once");
  if (is_variant("exits")) std::exit(0);
  while (is_variant("hangs")) std::this_thread::sleep_for(std::chrono::seconds(1));
  return is_variant("integrated") && putenv(const_cast<char*>("FAKE_VENDOR_LOADED=1")) == 0;
}();

std::string version() { return is_variant("old") ? "OpenCL 1.1 fake" : "OpenCL 1.2 fake"; }

cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  return call(__func__, [&] {
    if (capacity > 0) platforms[0] = the_platform();
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
  });
}

cl_int clGetPlatformInfo(cl_platform_id, cl_platform_info what, size_t capacity, void* target, size_t* size) {
  return call(__func__, [&, result = InfoResult{capacity, target, size}] {
    switch (what) {
      case CL_PLATFORM_NAME:
        if (imitates("intel")) return result.text("Intel(R) OpenCL Graphics");
        return result.text(imitates("apple") ? "Apple" : std::string("Fake platform ") + kVariant);
      case CL_PLATFORM_VENDOR: return result.text("Fake");
      case CL_PLATFORM_VERSION: return result.text(version());
      case CL_PLATFORM_PROFILE: return result.text("FULL_PROFILE");
      case CL_PLATFORM_EXTENSIONS: return result.text("cl_khr_icd");
      case CL_PLATFORM_ICD_SUFFIX_KHR: return result.text("FAKE");
      default: return CL_INVALID_VALUE;
    }
  });
}

cl_int clGetDeviceIDs(cl_platform_id, cl_device_type type, cl_uint capacity, cl_device_id* devices, cl_uint* count) {
  return call(__func__, [&] {
    if (is_variant("crashes")) std::raise(SIGSEGV);
    const bool found = !is_variant("empty") && (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)) != 0;
    if (found && capacity > 0) devices[0] = the_device();
    if (count != nullptr) *count = found ? 1 : 0;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
  });
}

cl_int describe_device(cl_device_info what, const InfoResult& result) {
  constexpr std::array<cl_uchar, 16> kFirstCard{0xa0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const bool fp64 = !is_variant("single"), uuid = is_variant("twin"), integrated = is_variant("integrated");
  switch (what) {
    case CL_DEVICE_NAME: return result.text(std::string("Fake ") + kVariant);
    case CL_DEVICE_VENDOR: return result.text("Fake");
    case CL_DEVICE_VERSION: return result.text(version());
    case CL_DEVICE_OPENCL_C_VERSION: return result.text("OpenCL C 1.2");
    case CL_DRIVER_VERSION: return result.text(std::to_string(env_number("FAKE_OPENCL_DRIVER", 1)) + ".0");
    case CL_DEVICE_EXTENSIONS:
      return result.text(std::string("cl_khr_icd") + (fp64 ? " cl_khr_fp64" : "") +
                         (uuid ? " cl_khr_device_uuid" : "") +
                         (imitates("nvidia") ? " cl_nv_device_attribute_query" : ""));
    case CL_DEVICE_UUID_KHR: return uuid ? result.value(kFirstCard) : CL_INVALID_VALUE;
    case CL_DEVICE_PLATFORM: return result.value(the_platform());
    case CL_DEVICE_TYPE: return result.value<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE: return result.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return result.value<cl_bool>(integrated);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return result.value<cl_device_fp_config>(CL_FP_ROUND_TO_NEAREST |
                                               (fp64 ? CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT : 0));
    case CL_DEVICE_DOUBLE_FP_CONFIG: return result.value<cl_device_fp_config>(fp64 ? CL_FP_ROUND_TO_NEAREST : 0);
    // The integrated one looks the better by these, as it does beside a small card.
    case CL_DEVICE_GLOBAL_MEM_SIZE: return result.value<cl_ulong>(integrated ? 1 << 30 : 256 << 20);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return result.value<cl_uint>(integrated ? 96 : 4);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return result.value<cl_ulong>(128 << 20);
    case CL_DEVICE_LOCAL_MEM_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return result.value<cl_ulong>(64 << 10);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return result.value<cl_uint>(1000);
    case CL_DEVICE_VENDOR_ID: return result.value<cl_uint>(0xfa4e);
    case CL_DEVICE_ADDRESS_BITS: return result.value<cl_uint>(64);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return result.value<cl_uint>(1024);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return result.value<cl_uint>(3);
    case CL_DEVICE_IMAGE_SUPPORT: return result.value<cl_bool>(fp64);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return result.value<size_t>(8192);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return result.value<size_t>(2048);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return result.value<size_t>(65536);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return result.value<size_t>(1024);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return result.value<size_t>(imitates("nvidia") ? 1024 : 256);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return result.value(std::array<size_t, 3>{imitates("nvidia") || imitates("amd") ? 1024U : 256U, 256, 256});
    default: return CL_INVALID_VALUE;
  }
}

cl_int clGetDeviceInfo(cl_device_id, cl_device_info what, size_t capacity, void* target, size_t* size) {
  return call(__func__, [&] { return describe_device(what, {capacity, target, size}); });
}

void list_functions(const FunctionSink& add) {
  FAKE_LIST(clGetPlatformInfo);
  FAKE_LIST(clGetDeviceIDs);
  FAKE_LIST(clGetDeviceInfo);
  list_queue_functions(add);
  list_image_functions(add);
  list_program_functions(add);
}

void* function_for_platform(cl_platform_id /*platform*/, const char* wanted) {
  void* found = nullptr;
  list_functions([&](std::string_view name, size_t, void* address) {
    if (name == wanted) found = address;
  });
  return found;
}

// The table is exactly as long as that OpenCL version's, so that a sanitizer sees a read past its end.
std::vector<void*> make_table() {
  const size_t size = is_variant("old") ? offsetof(cl_icd_dispatch, clCreateSubDevices) : sizeof(cl_icd_dispatch);
  std::vector<void*> table(size / sizeof(void*));
  if (is_variant("icd2")) {
    table[0] = reinterpret_cast<void*>(0x4F50454E434C3331);
  } else {
    list_functions([&](const char*, size_t offset, void* address) {
      if (offset < size) table[offset / sizeof(void*)] = address;
    });
  }
  return table;
}

}  // namespace

const cl_icd_dispatch* dispatch() {
  static const auto& table = *new std::vector<void*>(make_table());
  return reinterpret_cast<const cl_icd_dispatch*>(table.data());
}

cl_device_id the_device() {
  static _cl_device_id device;
  return &device;
}

bool is_set_to(const char* variable, std::string_view value) {
  const char* found = std::getenv(variable);
  return found != nullptr && found == value;
}

cl_int call(const char* function, const std::function<cl_int()>& body) {
  const bool fails = should_fail(function);
  const auto lock = enter(function);
  if (!fails) return body();
  if (std::string_view(function).starts_with("clRelease")) body();
  return cl_int(env_number("FAKE_FAILURE", CL_MAP_FAILURE));
}

cl_int InfoResult::bytes(const void* data, size_t size) const {
  if (target != nullptr && capacity < size) return CL_INVALID_VALUE;
  if (target != nullptr) std::memcpy(target, data, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

void* extension_function(std::string_view name) {
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(clIcdGetPlatformIDsKHR);
  if (is_variant("icd2")) {
    return name == "clIcdGetFunctionAddressForPlatformKHR" ? reinterpret_cast<void*>(function_for_platform) : nullptr;
  }
  // libOpenCL asks for this one before it takes a vendor on.
  return name == "clGetPlatformInfo" ? reinterpret_cast<void*>(clGetPlatformInfo) : nullptr;
}

}  // namespace fake::opencl

FAKE_EXPORT void* clGetExtensionFunctionAddress(const char* name) { return fake::opencl::extension_function(name); }
