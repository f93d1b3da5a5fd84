// What a backend reports about a device.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "kernels/signature.hpp"

namespace shim::backend {

// A property's value.
struct Value : std::variant<int64_t, bool, std::string, std::vector<int64_t>> {
  using variant::variant;
  // GCC 12's own copy constructor frees a wild pointer if it runs out of memory.
  Value(const Value& other)
      : variant(std::visit([](const auto& one) { return variant(one); }, static_cast<const variant&>(other))) {}
  Value(Value&&) = default;
  Value& operator=(const Value& other) { return *this = Value(other); }
  Value& operator=(Value&&) = default;
};
using Properties = std::vector<std::pair<const char*, Value>>;

enum class DeviceType { gpu, accelerator, cpu };

// As selectors spell it.
const char* name_of(DeviceType type);

// Most members are the property of the same name, which docs/reference/properties.md explains.
struct DeviceInfo {
  std::string name, vendor, uuid, architecture, driver_version;
  DeviceType type = DeviceType::gpu;
  bool fp64 = false, fp16 = false, images = false, subgroups = false;
  // A fault of the driver: with normalised coordinates, it reads the wrong layer of an image array.
  bool normalizes_image_layers = false;
  bool has_native_images = false;              // the driver has image and sampler objects of its own
  bool has_correctly_rounded_sqrt_div = true;  // in float, when a build asks for it
  bool unified_memory = false;
  bool has_addresses = false;           // a Memory's handle is the address that kernels see
  bool can_access_host_memory = false;  // kernels can use pinned host memory by its address (zero-copy)
  bool compiles_lazily = false;         // the driver compiles on its own threads, after a launch is queued
  // The driver picks a work-group size for launches of at most this many dimensions.
  uint32_t chooses_local_up_to = 0;
  uint64_t memory = 0, max_allocation = 0, local_memory = 0, constant_memory = 0;
  uint64_t compute_units = 0, total_cores = 0, clock_mhz = 0;
  uint64_t max_local_items = 1;
  Size3 max_local_size{1, 1, 1};
  Size3 max_image_2d_size{}, max_image_3d_size{};
  uint64_t max_image_layers = 0, max_image_buffer_width = 0, max_image_pixels = UINT64_MAX;
  Size3 max_groups{};
  uint64_t max_total_groups = UINT64_MAX;
  Properties backend_properties;  // listed after those that every device has
};

// Lower is better: a discrete GPU, an integrated one, an accelerator, a CPU.
int rank_of(const DeviceInfo& info);

// The CUDA cores of one multiprocessor. An architecture newer than any known is taken to be like the newest.
uint64_t nvidia_cores_per_unit(int major, int minor);

std::string uuid_text(std::span<const unsigned char, 16> bytes);

}  // namespace shim::backend
