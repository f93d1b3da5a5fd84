// Fills a DeviceInfo from clGetDeviceInfo, and recognises the drivers that need workarounds.
#include "backends/opencl/device_info.hpp"

#include <algorithm>
#include <array>

#include "support/os/machine.hpp"

namespace shim::opencl {
namespace {

class DeviceQueries {
 public:
  explicit DeviceQueries(const Context& context) : cl_(context.cl), device_(context.device) {}

  std::string text(cl_device_info name) const {
    return std::string(trim(query_text_or_fail(cl_.clGetDeviceInfo, device_, name)));
  }

  template <class T>
  T value(cl_device_info name) const {
    return query<T>(cl_.clGetDeviceInfo, device_, name);
  }

  // For a property that some drivers do not answer.
  template <class T>
  T value_or_zero(cl_device_info name) const {
    T result{};
    return cl_.clGetDeviceInfo(device_, name, sizeof result, &result, nullptr) == CL_SUCCESS ? result : T{};
  }

 private:
  const Platform& cl_;
  cl_device_id device_;
};

backend::DeviceType device_type_of(cl_device_type bits) {
  // The CPU is tested first, because Oclgrind claims every type at once, and runs on the CPU.
  if ((bits & CL_DEVICE_TYPE_CPU) != 0) return backend::DeviceType::cpu;
  if ((bits & CL_DEVICE_TYPE_GPU) != 0) return backend::DeviceType::gpu;
  return backend::DeviceType::accelerator;
}

EventTimes event_times_of(const Platform& cl, backend::DeviceType type) {
  if (type != backend::DeviceType::gpu) return EventTimes::of_markers;
  if (cl.name.starts_with("Intel")) return EventTimes::of_work;
  if (cl.name == "Apple") return EventTimes::none;
  return EventTimes::of_markers;
}

void read_sizes(const DeviceQueries& device, backend::DeviceInfo& info) {
  info.memory = device.value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation = device.value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.local_memory = device.value<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
  info.constant_memory = device.value<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  info.compute_units = device.value<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  info.total_cores = info.compute_units;
  info.clock_mhz = device.value_or_zero<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY);
  info.max_local_items = device.value<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  // The answer has a size for each dimension, and a device may have more than three.
  const auto sizes = device.value<std::array<size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  info.max_local_size = {sizes[0], sizes[1], sizes[2]};
  // OpenCL states no limit, but PoCL counts work-groups in 32 bits, and silently drops the rest.
  info.max_groups = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
  info.max_total_groups = UINT32_MAX;
}

void read_image_limits(const DeviceQueries& device, backend::DeviceInfo& info) {
  info.has_native_images = true;  // so a launch takes a cl_mem or a cl_sampler, if the caller can make one
  info.images = device.value_or_zero<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) != 0;
  if (!info.images) return;
  const auto limit = [&](cl_device_info name) { return device.value<size_t>(name); };
  info.max_image_2d_size = {limit(CL_DEVICE_IMAGE2D_MAX_WIDTH), limit(CL_DEVICE_IMAGE2D_MAX_HEIGHT), 1};
  info.max_image_3d_size = {limit(CL_DEVICE_IMAGE3D_MAX_WIDTH), limit(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
                            limit(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
  info.max_image_layers = limit(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
  info.max_image_buffer_width = limit(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
}

// Empty if the driver gives none.
std::string read_uuid(const DeviceQueries& device) {
  using Uuid = std::array<unsigned char, 16>;
  const auto uuid = device.value_or_zero<Uuid>(CL_DEVICE_UUID_KHR);
  return uuid != Uuid{} ? backend::uuid_text(uuid) : std::string();
}

uint64_t read_nvidia_cores_per_unit(const DeviceQueries& device) {
  return backend::nvidia_cores_per_unit(int(device.value_or_zero<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)),
                                        int(device.value_or_zero<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)));
}

}  // namespace

backend::DeviceInfo read_device_info(Context& context) {
  const DeviceQueries device(context);
  backend::DeviceInfo info;
  info.name = device.text(CL_DEVICE_NAME);
  info.vendor = device.text(CL_DEVICE_VENDOR);
  info.architecture = device.text(CL_DEVICE_VERSION);
  info.driver_version = device.text(CL_DRIVER_VERSION);
  info.type = device_type_of(device.value<cl_device_type>(CL_DEVICE_TYPE));
  info.fp64 = device.value_or_zero<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  info.unified_memory = device.value_or_zero<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  read_sizes(device, info);
  read_image_limits(device, info);

  const auto alignment_in_bits = device.value<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN);
  context.sub_buffer_alignment = std::max<uint64_t>(alignment_in_bits / 8, 1);
  const auto float_config = device.value_or_zero<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  info.has_correctly_rounded_sqrt_div = (float_config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  context.extensions = device.text(CL_DEVICE_EXTENSIONS);
  if (contains(context.extensions, "cl_khr_device_uuid")) info.uuid = read_uuid(device);
  info.fp16 = contains(context.extensions, "cl_khr_fp16");
  // From OpenCL 2.1 on, a device may have sub-groups and not list the extension.
  info.subgroups =
      contains(context.extensions, "cl_khr_subgroups") || contains(context.extensions, "cl_intel_subgroups") ||
      (!info.architecture.starts_with("OpenCL 1.") && device.value_or_zero<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS) != 0);

  const bool is_cpu = info.type == backend::DeviceType::cpu;
  context.is_pocl_cpu = is_cpu && context.cl.is_pocl();
  context.is_pocl_3_cpu = context.is_pocl_cpu && info.driver_version.starts_with("3.");
  info.normalizes_image_layers = context.is_pocl_3_cpu;
  context.is_nvidia = contains(context.extensions, "cl_nv_device_attribute_query");
  context.has_address_space_limit = is_cpu && machine::has_mapping_limit();
  context.event_times = event_times_of(context.cl, info.type);
  info.compiles_lazily = is_cpu;
  // With more dimensions, PoCL may choose a work-group size that it runs wrongly. See launch/axis_swap.hpp.
  info.chooses_local_up_to = context.is_pocl_cpu ? 1 : 3;
  if (context.is_nvidia) info.total_cores *= read_nvidia_cores_per_unit(device);
  return info;
}

}  // namespace shim::opencl
