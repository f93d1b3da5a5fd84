// Fills a DeviceInfo from cuDeviceGetAttribute and its kin.
#include "backends/cuda/device_info.hpp"

#include <algorithm>
#include <array>

#include "backends/linear_image.hpp"
#include "loader/cuda/attributes.hpp"

namespace shim::cuda {
namespace {

// 0 for an attribute that the driver is too old or too new to know.
uint64_t device_attribute(const Context& context, int attribute) {
  int value = 0;
  const CUresult status = context.cu.cuDeviceGetAttribute(&value, attribute, context.device);
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_INVALID_VALUE) {
    throw error_of(context.cu, status, "cuDeviceGetAttribute");
  }
  return uint64_t(value);
}

std::string device_name(const Context& context) {
  std::array<char, 256> name{};
  context.call(context.cu.cuDeviceGetName, name.data(), int(name.size() - 1), context.device);
  return name.data();
}

// Empty if the driver gives none.
std::string device_uuid(const Context& context) {
  if (!context.cu.cuDeviceGetUuid) return {};
  std::array<unsigned char, 16> uuid{};
  const CUresult status = context.cu.cuDeviceGetUuid(reinterpret_cast<CUuuid_st*>(uuid.data()), context.device);
  return status == CUDA_SUCCESS ? backend::uuid_text(uuid) : std::string();
}

// The fields of the CUDA runtime's cudaDeviceProp, under the same names.
backend::Properties cuda_device_prop(const Context& context, uint64_t total_memory) {
  backend::Properties properties{{"totalGlobalMem", int64_t(total_memory)}};
  // A field that is made of several attributes, such as maxGridSize, becomes a list.
  const auto add = [&](const char* field, std::initializer_list<int> attributes) {
    std::vector<int64_t> values;
    for (const int attribute : attributes) values.push_back(int64_t(device_attribute(context, attribute)));
    if (values.size() == 1) {
      properties.emplace_back(field, values[0]);
    } else {
      properties.emplace_back(field, values);
    }
  };
#define GPUSHIM_ADD_PROPERTY(field, attributes) add(#field, {attributes});
#define GPUSHIM_LIST_ATTRIBUTE(name, number) number,
  GPUSHIM_CUDA_PROPERTIES(GPUSHIM_ADD_PROPERTY, GPUSHIM_LIST_ATTRIBUTE)
#undef GPUSHIM_LIST_ATTRIBUTE
#undef GPUSHIM_ADD_PROPERTY
  return properties;
}

}  // namespace

backend::DeviceInfo read_device_info(Context& context) {
  using namespace attribute;
  const Driver& cu = context.cu;
  const auto read = [&](int attribute) { return device_attribute(context, attribute); };

  backend::DeviceInfo info;
  info.name = device_name(context);
  info.vendor = "NVIDIA Corporation";
  info.driver_version = version_text(cu.version);
  info.uuid = device_uuid(context);

  const int major = int(read(COMPUTE_CAPABILITY_MAJOR));
  const int minor = int(read(COMPUTE_CAPABILITY_MINOR));
  context.architecture = 10 * major + minor;
  info.architecture = format("sm_{}", context.architecture);
  info.fp64 = context.architecture >= 13;
  info.fp16 = context.architecture >= 53;
  info.subgroups = true;
  info.has_addresses = true;
  info.can_access_host_memory = read(UNIFIED_ADDRESSING) != 0;
  info.unified_memory = read(INTEGRATED) != 0;

  size_t memory = 0;
  context.call(cu.cuDeviceTotalMem, &memory, context.device);
  info.memory = memory;
  info.max_allocation = memory;
  backend::describe_linear_images(info);
  info.local_memory = read(MAX_SHARED_MEMORY_PER_BLOCK);
  if (cu.cuFuncSetAttribute) {  // with which a kernel can opt in to more shared memory
    info.local_memory = std::max(info.local_memory, read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
  }
  info.constant_memory = read(TOTAL_CONSTANT_MEMORY);

  info.compute_units = read(MULTIPROCESSOR_COUNT);
  info.total_cores = info.compute_units * backend::nvidia_cores_per_unit(major, minor);
  info.clock_mhz = read(CLOCK_RATE) / 1000;
  info.max_local_items = read(MAX_THREADS_PER_BLOCK);
  info.max_local_size = {read(MAX_BLOCK_DIM_X), read(MAX_BLOCK_DIM_Y), read(MAX_BLOCK_DIM_Z)};
  info.max_groups = {read(MAX_GRID_DIM_X), read(MAX_GRID_DIM_Y), read(MAX_GRID_DIM_Z)};
  info.backend_properties = cuda_device_prop(context, info.memory);
  return info;
}

}  // namespace shim::cuda
