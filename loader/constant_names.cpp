// The tables of constants, and the rules for which table applies to a parameter.
#include "loader/constant_names.hpp"

#include <span>

#include "loader/cuda/attributes.hpp"
#include "loader/cuda/types.hpp"
#include "loader/opencl/driver.hpp"
#include "loader/opencl/queries.hpp"
#include "support/text.hpp"

namespace shim::loader {
namespace {

struct Constant {
  std::string_view name;
  uint64_t value;
};

#define GPUSHIM_NAMED(name) {#name, name},
#define GPUSHIM_NUMBERED(name, value) {#name, value},
#define GPUSHIM_ATTRIBUTE(name, value) {"CU_DEVICE_ATTRIBUTE_" #name, value},
#define GPUSHIM_ATTRIBUTES(field, attributes) attributes
// clang-format off
constexpr Constant kCudaConstants[] = {
    GPUSHIM_CUDA_CONSTANTS(GPUSHIM_NUMBERED) GPUSHIM_CUDA_PROPERTIES(GPUSHIM_ATTRIBUTES, GPUSHIM_ATTRIBUTE)
    GPUSHIM_CUDA_STATUSES(GPUSHIM_NUMBERED)};
constexpr Constant kOpenclQueries[] = {GPUSHIM_OPENCL_QUERIES(GPUSHIM_NAMED)};
constexpr Constant kOpenclFlags[] = {
    GPUSHIM_NAMED(CL_DEVICE_TYPE_ALL) GPUSHIM_NAMED(CL_DEVICE_TYPE_DEFAULT) GPUSHIM_NAMED(CL_DEVICE_TYPE_CPU)
    GPUSHIM_NAMED(CL_DEVICE_TYPE_GPU) GPUSHIM_NAMED(CL_DEVICE_TYPE_ACCELERATOR) GPUSHIM_NAMED(CL_DEVICE_TYPE_CUSTOM)
    GPUSHIM_NAMED(CL_MEM_READ_WRITE) GPUSHIM_NAMED(CL_MEM_WRITE_ONLY) GPUSHIM_NAMED(CL_MEM_READ_ONLY)
    GPUSHIM_NAMED(CL_MEM_USE_HOST_PTR) GPUSHIM_NAMED(CL_MEM_ALLOC_HOST_PTR) GPUSHIM_NAMED(CL_MEM_COPY_HOST_PTR)
    GPUSHIM_NAMED(CL_MEM_HOST_WRITE_ONLY) GPUSHIM_NAMED(CL_MEM_HOST_READ_ONLY) GPUSHIM_NAMED(CL_MEM_HOST_NO_ACCESS)
    GPUSHIM_NAMED(CL_MAP_READ) GPUSHIM_NAMED(CL_MAP_WRITE) GPUSHIM_NAMED(CL_MAP_WRITE_INVALIDATE_REGION)
    GPUSHIM_NAMED(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) GPUSHIM_NAMED(CL_QUEUE_PROFILING_ENABLE)};
// clang-format on
#undef GPUSHIM_NAMED
#undef GPUSHIM_NUMBERED
#undef GPUSHIM_ATTRIBUTE
#undef GPUSHIM_ATTRIBUTES

// A table holds several enumerations, whose values overlap. The prefix of the names selects one of them.
std::string enumerator_name(uint64_t value, std::span<const Constant> table, std::string_view prefix) {
  for (const Constant& constant : table) {
    if (constant.value == value && constant.name.starts_with(prefix)) return std::string(constant.name);
  }
  return "";
}

// Joins the names with |. Any bits that have no name follow as one number.
std::string flag_names(uint64_t value, std::span<const Constant> table, std::string_view prefix) {
  std::string text;
  if (value == 0) return text;
  for (const Constant& flag : table) {
    if ((value & flag.value) != flag.value || !flag.name.starts_with(prefix)) continue;
    value &= ~flag.value;
    text += flag.name;
    if (value != 0) text += '|';
  }
  if (value != 0) text += format("{:#x}", value);
  return text;
}

#define GPUSHIM_ONE_OF(table, prefix) [](uint64_t value) { return enumerator_name(value, table, prefix); }
#define GPUSHIM_FLAGS_OF(table, prefix) [](uint64_t value) { return flag_names(value, table, prefix); }

// An empty field matches anything. The first rule that matches applies.
struct NamingRule {
  std::string_view function_prefix{}, type{}, parameter{};
  ConstantNamer namer;
};

constexpr NamingRule kNamingRules[] = {
    // OpenCL has a type for each enumeration.
    {.parameter = "param_name", .namer = GPUSHIM_ONE_OF(kOpenclQueries, "")},
    {.type = "cl_buffer_create_type", .namer = GPUSHIM_ONE_OF(kOpenclQueries, "")},
    {.type = "cl_bool", .namer = [](uint64_t value) { return std::string(value != 0 ? "CL_TRUE" : "CL_FALSE"); }},
    {.type = "cl_device_type", .namer = GPUSHIM_FLAGS_OF(kOpenclFlags, "CL_DEVICE_TYPE_")},
    {.type = "cl_mem_flags", .namer = GPUSHIM_FLAGS_OF(kOpenclFlags, "CL_MEM_")},
    {.type = "cl_map_flags", .namer = GPUSHIM_FLAGS_OF(kOpenclFlags, "CL_MAP_")},
    {.type = "cl_command_queue_properties", .namer = GPUSHIM_FLAGS_OF(kOpenclFlags, "CL_QUEUE_")},
    // The CUDA list passes enumerations as int, so most are recognised by the parameter's name.
    {.type = "CUresult", .namer = GPUSHIM_ONE_OF(kCudaConstants, "CUDA_")},
    {.function_prefix = "cuFunc", .parameter = "attrib", .namer = GPUSHIM_ONE_OF(kCudaConstants, "CU_FUNC_ATTRIBUTE_")},
    {.parameter = "attrib", .namer = GPUSHIM_ONE_OF(kCudaConstants, "CU_DEVICE_ATTRIBUTE_")},
    {.function_prefix = "cuGraphKernelNode",
     .parameter = "attr",
     .namer = GPUSHIM_ONE_OF(kCudaConstants, "CU_LAUNCH_ATTRIBUTE_")},
    {.parameter = "attribute", .namer = GPUSHIM_ONE_OF(kCudaConstants, "CU_POINTER_ATTRIBUTE_")},
    {.function_prefix = "cuLinkAddData", .parameter = "type", .namer = GPUSHIM_ONE_OF(kCudaConstants, "CU_JIT_INPUT_")},
    {.function_prefix = "cuStreamCreate",
     .parameter = "flags",
     .namer = GPUSHIM_FLAGS_OF(kCudaConstants, "CU_STREAM_NON_")},
    {.function_prefix = "cuEventCreate", .parameter = "flags", .namer = GPUSHIM_FLAGS_OF(kCudaConstants, "CU_EVENT_")},
    {.function_prefix = "cuMemHostAlloc",
     .parameter = "flags",
     .namer = GPUSHIM_FLAGS_OF(kCudaConstants, "CU_MEMHOSTALLOC_")},
    // This is the same type as CUdeviceptr, so without a rule it would show as an address.
    {.type = "unsigned long long", .parameter = "flags", .namer = [](uint64_t value) { return format("{}", value); }},
};

#undef GPUSHIM_ONE_OF
#undef GPUSHIM_FLAGS_OF

}  // namespace

ConstantNamer constant_namer_for(std::string_view function, std::string_view type, std::string_view parameter) {
  for (const NamingRule& rule : kNamingRules) {
    const bool type_matches = rule.type.empty() || rule.type == type;
    const bool parameter_matches = rule.parameter.empty() || rule.parameter == parameter;
    if (function.starts_with(rule.function_prefix) && type_matches && parameter_matches) return rule.namer;
  }
  return nullptr;
}

}  // namespace shim::loader
