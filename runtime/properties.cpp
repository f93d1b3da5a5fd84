#include "runtime/properties.hpp"

#include "runtime/kernel.hpp"
#include "runtime/selector.hpp"
#include "support/settings.hpp"

namespace shim::runtime {
namespace {

using backend::Properties;
using backend::Value;

Value list_of(std::span<const uint64_t> sizes) { return std::vector<int64_t>(sizes.begin(), sizes.end()); }

// An entry with no value only holds its place in the list: property() works it out when it is asked for.
Properties read_properties(Device& device) {
  const backend::DeviceInfo& info = device.info;
  Properties properties{{"id", device.id},
                        {"name", info.name},
                        {"vendor", info.vendor},
                        {"backend", std::string(device.descriptor.name)},
                        {"type", std::string(name_of(info.type))},
                        {"uuid", info.uuid},
                        {"architecture", info.architecture},
                        {"driver_version", info.driver_version},
                        {"fp64", info.fp64},
                        {"fp16", info.fp16},
                        {"images", info.images},
                        {"subgroups", info.subgroups},
                        {"unified_memory", info.unified_memory},
                        {"dlpack_device_type", int64_t(device.descriptor.dlpack_device_type)},
                        {"default_real", {}},
                        {"memory", int64_t(info.memory)},
                        {"free_memory", {}},
                        {"pool_memory", {}},
                        {"pool_limit", {}},
                        {"staging_memory", {}},
                        {"max_allocation", int64_t(info.max_allocation)},
                        {"local_memory", int64_t(info.local_memory)},
                        {"constant_memory", int64_t(info.constant_memory)},
                        {"compute_units", int64_t(info.compute_units)},
                        {"total_cores", int64_t(info.total_cores)},
                        {"clock_mhz", int64_t(info.clock_mhz)},
                        {"max_local_items", int64_t(info.max_local_items)},
                        {"max_local_size", list_of(info.max_local_size)},
                        {"max_image_2d_size", list_of(std::span(info.max_image_2d_size).first(2))},
                        {"max_image_3d_size", list_of(info.max_image_3d_size)},
                        {"max_image_layers", int64_t(info.max_image_layers)},
                        {"max_image_buffer_width", int64_t(info.max_image_buffer_width)}};
  properties.insert(properties.end(), info.backend_properties.begin(), info.backend_properties.end());
  return properties;
}

const Properties& properties_of(Object& object) {
  if (object.kind == Kind::kernel) return static_cast<Kernel&>(object).properties;
  if (object.kind != Kind::device) fail(Status::invalid_argument, "only devices and kernels have properties");
  Device& device = object.device();
  return device.properties.get([&](bool /*interrupted*/) { return new Properties(read_properties(device)); });
}

const Value& default_real_name(const Device& device) {
  static const auto& types = *new std::array<Value, 2>{std::string("f32"), std::string("f64")};
  return types[default_real(device) == Type::f64 ? 1 : 0];
}

// The properties that are read anew each time. Nothing for any other name.
std::optional<uint64_t> memory_property(Device& device, std::string_view name) {
  if (name == "pool_memory") return device.pool.held();
  if (name == "pool_limit") return device.pool.limit();
  if (name == "staging_memory") return device.staging.pinned_bytes() + device.pipeline.pinned_bytes();
  if (name != "free_memory") return std::nullopt;
  return device.run([&] {
    device.lifetimes.collect_all_finished();
    return std::min(device.native.free_memory() + device.pool.held(), device.info.memory);
  });
}

// These take many driver calls, so they are worked out only on request. Nothing for any other name.
std::optional<uint64_t> occupancy_property(const Kernel& kernel, std::string_view name) {
  if (!kernel.native.has_occupancy || (name != "occupancy" && name != "best_local_items")) return std::nullopt;
  const backend::Occupancy occupancy = kernel.device().run([&] { return kernel.native.occupancy(); });
  return name == "occupancy" ? occupancy.percent : occupancy.local_items;
}

// As the bindings name the kinds of code.
const char* identifier_of(CodeKind kind) {
  switch (kind) {
    case CodeKind::ptx: return "ptx";
    case CodeKind::cubin: return "cubin";
    case CodeKind::fatbin: return "fatbin";
    case CodeKind::cuda_cpp: return "cuda_cpp";
    default: return "opencl_c";
  }
}

}  // namespace

Type default_real(const Device& device) {
  static const std::optional<Type> chosen = settings::freeze(Setting::real, parse_real_setting);
  return chosen.value_or(device.info.fp64 ? Type::f64 : Type::f32);
}

Properties properties_of(const backend::Kernel& kernel, const backend::DeviceInfo& device) {
  Properties properties{{"name", kernel.signature->name},
                        {"symbol", kernel.signature->symbol},
                        {"max_local_items", int64_t(std::min(kernel.max_local_items, device.max_local_items))},
                        {"local_multiple", int64_t(kernel.local_multiple)},
                        {"required_local", list_of(kernel.signature->required_local)},
                        {"local_memory", int64_t(kernel.local_memory)},
                        {"private_memory", int64_t(kernel.private_memory)}};
  properties.emplace_back("compiled_from", std::string(identifier_of(kernel.compiled_from)));
  if (kernel.registers >= 0) properties.emplace_back("registers", kernel.registers);
  if (kernel.has_occupancy) {
    properties.insert(properties.end(), {{"required_cluster", list_of(kernel.required_cluster)},
                                         {"cooperative", kernel.signature->syncs_grid},
                                         {"occupancy", {}},
                                         {"best_local_items", {}}});
  }
  return properties;
}

const char* property_name(Object& object, size_t index) {
  const Properties& properties = properties_of(object);
  return index < properties.size() ? properties[index].first : nullptr;
}

const Value& property(Object& object, std::string_view name, Value& changing) {
  const Properties& properties = properties_of(object);
  Device& device = object.device();
  if (object.kind == Kind::device) {
    if (name == "default_real") return default_real_name(device);
    if (const std::optional<uint64_t> bytes = memory_property(device, name)) {
      changing = int64_t(*bytes);
      return changing;
    }
  }
  if (object.kind == Kind::kernel) {
    if (const std::optional<uint64_t> number = occupancy_property(static_cast<Kernel&>(object), name)) {
      changing = int64_t(*number);
      return changing;
    }
  }
  for (const auto& [known, value] : properties) {
    if (name == known) return value;
  }
  std::vector<std::string> names;
  for (const auto& entry : properties) names.emplace_back(entry.first);
  fail(Status::not_found, "{} has no property {}; the nearest are {}",
       object.kind == Kind::device ? device.id : "a kernel of " + device.id, string_literal(name),
       closest_names(name, names, 4));
}

std::optional<Type> parse_real_setting(std::string_view value) {
  const std::string type = lower(trim(value));
  if (type.empty()) return std::nullopt;
  if (type == "f32") return Type::f32;
  if (type == "f64") return Type::f64;
  fail(Status::invalid_argument, "GPUSHIM_REAL is {}, and must be f32 or f64", string_literal(value));
}

}  // namespace shim::runtime
