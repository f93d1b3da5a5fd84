#include "runtime/selector.hpp"

#include <algorithm>

#include "runtime/registry.hpp"
#include "support/settings.hpp"

namespace shim::runtime {
namespace {

using backend::DeviceType;

struct DeviceFeature {
  std::string_view term;
  bool backend::DeviceInfo::*is_present;
};

constexpr DeviceFeature kDeviceFeatures[] = {{"fp64", &backend::DeviceInfo::fp64},
                                             {"fp16", &backend::DeviceInfo::fp16},
                                             {"images", &backend::DeviceInfo::images},
                                             {"subgroups", &backend::DeviceInfo::subgroups}};

// Null if the term is not a feature.
const DeviceFeature* find_feature(std::string_view term) {
  for (const DeviceFeature& feature : kDeviceFeatures) {
    if (term == feature.term) return &feature;
  }
  return nullptr;
}

template <class Items, class Test>
bool all(const Items& items, Test test) {
  return std::all_of(items.begin(), items.end(), test);
}

// This process's number among those that a launcher started on this machine. The innermost launcher comes first:
// torchrun and mpirun are often run by Slurm.
uint64_t local_rank() {
  for (const char* variable :
       {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    const std::string value = environment_variable(variable);
    if (value.empty()) continue;
    if (const auto rank = parse_unsigned(trim(value))) return *rank;
    fail(Status::invalid_argument, "local-rank needs a number in {}, which is {}", variable, string_literal(value));
  }
  return 0;
}

// nvidia-smi writes a prefix before the UUID.
std::string plain_uuid(std::string_view text) {
  std::string uuid(text.substr(text.starts_with("gpu-") || text.starts_with("mig-") ? 4 : 0));
  std::erase(uuid, '-');
  return uuid;
}

}  // namespace

Selector::Selector(std::string_view text) : text_(trim(text)) {
  const std::string folded = lower(text_);
  for (const std::string_view terms : split(folded, '|')) {
    Alternative& alternative = alternatives_.emplace_back();
    if (text_.empty()) return;
    for (const std::string_view term : split(terms, ',')) add_term(alternative, trim(term));
  }
}

Selector Selector::or_default(std::string_view text) {
  if (!trim(text).empty()) return Selector(text);
  try {
    Selector selector(settings::get(Setting::device));
    selector.origin_ = " (from GPUSHIM_DEVICE)";
    return selector;
  } catch (const Error& error) {
    fail(error.status, "GPUSHIM_DEVICE: {}", error.what());
  }
}

void Selector::add_term(Alternative& alternative, std::string_view term) const {
  // A term is a word, or a head and a tail with `:` or `=` between them.
  const size_t mark = term.find_first_of(":=");
  const std::string_view head = trim(term.substr(0, mark));
  const std::string_view tail = mark == std::string_view::npos ? "" : trim(term.substr(mark + 1));
  const char separator = mark == std::string_view::npos ? '\0' : term[mark];
  for (const DeviceType type : {DeviceType::gpu, DeviceType::cpu, DeviceType::accelerator}) {
    if (term != name_of(type)) continue;
    alternative.types.push_back(type);
    return;
  }
  const backend::Descriptor* descriptor = find_backend(head);
  if (descriptor != nullptr && (separator == '\0' || (separator == ':' && parse_unsigned(tail)))) {
    alternative.backends.push_back(descriptor);
    if (separator == ':') alternative.ids.push_back(id_of(*descriptor, *parse_unsigned(tail)));
  } else if (head == "name" && separator == '=' && !tail.empty()) {
    alternative.names.emplace_back(tail);
  } else if (head == "uuid" && separator == '=' && !plain_uuid(tail).empty()) {
    alternative.uuids.push_back(plain_uuid(tail));
  } else if (const DeviceFeature* feature = find_feature(term)) {
    alternative.features.push_back(feature->is_present);
  } else if (term == "local-rank") {
    alternative.by_local_rank = true;
  } else {
    fail(Status::invalid_argument,
         "the selector {} has {}; the terms are {}, an id such as cuda:0, gpu, cpu, accelerator, fp64, fp16, images, "
         "subgroups, name=TEXT, uuid=TEXT and local-rank",
         string_literal(text_), term.empty() ? "an empty term" : "the unknown term " + string_literal(term),
         join(backend_names(), ", "));
  }
}

bool Selector::Alternative::may_be_in(const backend::Descriptor& descriptor) const {
  return all(backends, [&](const backend::Descriptor* named) { return named == &descriptor; }) &&
         all(types, [&](DeviceType type) { return descriptor.device_types.contains(type); });
}

bool Selector::Alternative::fits(const Device& device) const {
  return all(features, [&](auto is_present) { return device.info.*is_present; }) &&
         all(ids, [&](const std::string& id) { return id == device.id; }) &&
         all(types, [&](DeviceType type) { return type == device.info.type; }) &&
         all(names, [&](const std::string& name) { return contains(lower(device.info.name), name); }) &&
         all(uuids, [&](const std::string& uuid) { return plain_uuid(device.info.uuid).starts_with(uuid); });
}

// Best first.
std::vector<Device*> Selector::Alternative::devices_in(const backend::Descriptor& descriptor) const {
  if (!may_be_in(descriptor)) return {};
  std::vector<Device*> devices = open_backend(descriptor).devices;
  std::erase_if(devices, [&](const Device* device) { return !fits(*device); });
  if (!by_local_rank || devices.empty()) return devices;

  // Ranks share the devices of the best kind, and none is sent to a lesser one.
  const int best = backend::rank_of(devices.front()->info);
  std::erase_if(devices, [&](const Device* device) { return backend::rank_of(device->info) != best; });
  return {devices[local_rank() % devices.size()]};
}

Device* Selector::find(const std::function<bool(Device&)>& take) const {
  std::vector<const Device*> offered;
  for (const Alternative& alternative : alternatives_) {
    for (const backend::Descriptor* descriptor : backends()) {
      for (Device* device : alternative.devices_in(*descriptor)) {
        if (std::find(offered.begin(), offered.end(), device) != offered.end()) continue;
        offered.push_back(device);
        if (take(*device)) return device;
      }
    }
  }
  return nullptr;
}

Device& Selector::best() const {
  Device* inherited = nullptr;
  Device* found = find([&](Device& device) {
    if (device.inherited() && inherited == nullptr) inherited = &device;
    return !device.inherited();
  });
  if (found != nullptr) return *found;
  if (inherited != nullptr) inherited->require_usable();
  fail_for_no_match();
}

void Selector::fail_for_no_match() const {
  const std::string start =
      text_.empty() ? "there is no device" : format("no device fits {}{}", string_literal(text_), origin_);
  const std::string details = describe_backends(true);
  fail(Status::no_device, "{}{}", start, details.empty() ? ": its terms rule each other out" : details);
}

std::string Selector::describe_features(const Device& device) const {
  std::vector<std::string> parts;
  for (const DeviceFeature& feature : kDeviceFeatures) {
    const bool is_ignored = all(alternatives_, [&](const Alternative& one) {
      return std::find(one.features.begin(), one.features.end(), feature.is_present) == one.features.end();
    });
    if (is_ignored && feature.is_present != &backend::DeviceInfo::fp64) continue;
    parts.push_back(format("{} {}", device.info.*feature.is_present ? "with" : "without", feature.term));
  }
  return join(parts, ", ");
}

std::string Selector::describe_backends(bool with_devices) const {
  std::string text;
  for (const backend::Descriptor* descriptor : backends()) {
    if (all(alternatives_, [&](const Alternative& one) { return !one.may_be_in(*descriptor); })) continue;
    const OpenBackend& backend = open_backend(*descriptor);
    if (backend.devices.empty()) text += format("\n  {}: {}", descriptor->name, backend.report.reason);
    if (!with_devices) continue;
    for (const Device* device : backend.devices) {
      text += format("\n  {} is a {} {}", device->title(), name_of(device->info.type), describe_features(*device));
    }
  }
  return text;
}

}  // namespace shim::runtime
