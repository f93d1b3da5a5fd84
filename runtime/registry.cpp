#include "runtime/registry.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "loader/blas/libraries.hpp"
#include "support/once.hpp"
#include "support/settings.hpp"

namespace shim::runtime {
namespace {

using backend::Descriptor;

constexpr std::array kDescriptors{
#define GPUSHIM_BACKEND(name) &name::kDescriptor,
#include "backends/list.def"
#undef GPUSHIM_BACKEND
};

// Whether GPUSHIM_BACKENDS lets it be opened.
bool is_allowed(const Descriptor& descriptor) {
  const std::string list = settings::freeze(Setting::backends, [](std::string_view value) {
    check_backend_list(value);
    return lower(value);
  });
  if (list.empty() || settings::is_on(list)) return true;
  const auto names = split(list, ',');
  return std::any_of(names.begin(), names.end(), [&](std::string_view name) { return trim(name) == descriptor.name; });
}

// For a driver that reports no UUID. Identical devices are told apart by how many of them came before.
std::string derived_uuid(const backend::DeviceInfo& info, const Descriptor& descriptor,
                         const std::vector<Device*>& earlier) {
  const auto twins =
      std::count_if(earlier.begin(), earlier.end(), [&](const Device* other) { return other->info.name == info.name; });
  const std::string identity = format("{}\n{}\n{}\n{}", descriptor.name, info.vendor, info.name, twins);
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(identity.data(), identity.size()));
  return backend::uuid_text(hash.digest);
}

const OpenBackend* unusable_backend(std::string reason) {
  auto unusable = std::make_unique<OpenBackend>();
  unusable->report.reason = std::move(reason);
  return unusable.release();
}

// The result and its devices are never destroyed.
const OpenBackend* open_now(const Descriptor& descriptor) {
  if (!is_allowed(descriptor)) {
    return unusable_backend(
        format("GPUSHIM_BACKENDS is {}, which leaves it out", string_literal(settings::get(Setting::backends))));
  }
  const TransferThresholds thresholds = settings::freeze(Setting::transfer, thresholds_for_setting);
  auto result = std::make_unique<OpenBackend>();
  backend::OpenResult opened = descriptor.open();
  result->report = std::move(opened.report);
  for (size_t index = 0; index < opened.devices.size(); ++index) {
    if (!opened.devices[index]) continue;
    backend::DeviceInfo& info = opened.devices[index]->info;
    if (info.uuid.empty()) info.uuid = derived_uuid(info, descriptor, result->devices);
    result->devices.push_back(new Device(std::move(opened.devices[index]), descriptor, index, thresholds, opened.mark));
  }
  std::stable_sort(result->devices.begin(), result->devices.end(), [](const Device* a, const Device* b) {
    return backend::rank_of(a->info) < backend::rank_of(b->info);
  });
  return result.release();
}

// NVIDIA's OpenCL runs on libcuda, so a forked child that inherited one driver may not open another.
// `forked_while_opening` means that a thread of the parent was opening this one at the fork.
const OpenBackend* open_unless_forked(const Descriptor& descriptor, bool forked_while_opening) {
  static constinit std::atomic<const Device*> any_driver_device{nullptr};
  const Device* earlier = any_driver_device;
  if (forked_while_opening || (earlier != nullptr && earlier->inherited())) {
    return unusable_backend(
        "a driver was opened before this process was forked: use the device host, or start a new process in place of "
        "the fork");
  }
  const OpenBackend* opened = open_now(descriptor);
  if (!opened->devices.empty()) any_driver_device = opened->devices.front();
  return opened;
}

bool uses_library(const Descriptor& descriptor, std::string_view library) {
  switch (descriptor.vendor_libraries) {
    case backend::VendorLibraries::cublas_and_cusolver: return library == "cublas" || library == "cusolver";
    case backend::VendorLibraries::clblast: return library == "clblast";
    case backend::VendorLibraries::system_blas:  // it needs no driver
    case backend::VendorLibraries::none: break;
  }
  return false;
}

}  // namespace

std::span<const Descriptor* const> backends() { return kDescriptors; }

const Descriptor* find_backend(std::string_view name) {
  const auto found =
      std::find_if(kDescriptors.begin(), kDescriptors.end(), [&](const Descriptor* one) { return name == one->name; });
  return found != kDescriptors.end() ? *found : nullptr;
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  names.reserve(kDescriptors.size());
  for (const Descriptor* descriptor : kDescriptors) names.emplace_back(descriptor->name);
  return names;
}

void check_backend_list(std::string_view list) {
  if (trim(list).empty() || settings::is_on(trim(list)) || settings::is_off(trim(list))) return;
  for (const std::string_view name : split(list, ',')) {
    if (find_backend(lower(trim(name))) != nullptr) continue;
    fail(Status::invalid_argument, "unknown backend {} in GPUSHIM_BACKENDS; expected {}, separated by commas",
         string_literal(trim(name)), join_with_or(backend_names()));
  }
}

const OpenBackend& open_backend(const Descriptor& descriptor) {
  static constinit std::array<Once<OpenBackend>, kDescriptors.size()> shared_with_children;
  static constinit std::array<PerProcess<Once<OpenBackend>>, kDescriptors.size()> of_this_process;
  const auto index = size_t(std::find(kDescriptors.begin(), kDescriptors.end(), &descriptor) - kDescriptors.begin());
  if (!descriptor.reopens_after_fork) {
    return shared_with_children[index].get(
        [&](bool interrupted) { return open_unless_forked(descriptor, interrupted); });
  }
  Once<OpenBackend>& once = of_this_process[index].get([](const void* /*parents*/) { return Once<OpenBackend>(); });
  return once.get([&](bool /*interrupted*/) { return open_now(descriptor); });
}

const char* driver_name(size_t index) {
  if (index < kDescriptors.size()) return kDescriptors[index]->name;
  size_t next_index = kDescriptors.size();
  for (const Descriptor* descriptor : kDescriptors) {
    if (descriptor->compiler.name == nullptr) continue;
    if (next_index == index) return descriptor->compiler.name;
    ++next_index;
  }
  return nullptr;
}

const loader::Report& report_of(std::string_view driver) {
  const std::string name = lower(trim(driver));
  for (const Descriptor* descriptor : kDescriptors) {
    if (name == descriptor->name) return open_backend(*descriptor).report;
    const backend::Compiler& compiler = descriptor->compiler;
    if (compiler.name != nullptr && name == compiler.name) return compiler.report(is_allowed(*descriptor));
    // A library is of no use without its driver, so the driver's failure is the one to report.
    if (uses_library(*descriptor, name) && !open_backend(*descriptor).report.ok()) {
      return open_backend(*descriptor).report;
    }
  }
  if (const loader::Report* library = blas::report_of(name)) return *library;

  std::vector<std::string> names;
  while (driver_name(names.size()) != nullptr) names.emplace_back(driver_name(names.size()));
  fail(Status::not_found, "unknown driver {}; expected {}, or one of the libraries cublas, cusolver, clblast and blas",
       string_literal(driver), join(names, ", "));
}

}  // namespace shim::runtime
