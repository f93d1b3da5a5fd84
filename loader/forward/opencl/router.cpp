// Builds a table of functions for libOpenCL and for each vendor, and finds the one that owns an object.
#include "loader/forward/opencl/router.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "loader/forward/linking.hpp"
#include "loader/forward/loaded_files.hpp"
#include "loader/locations.hpp"
#include "loader/opencl/platform_search.hpp"
#include "loader/search.hpp"
#include "support/once.hpp"

namespace shim::forward::opencl {
namespace {

using shim::opencl::PlatformCandidate;

const void* dispatch_table_of(const void* object) { return *static_cast<const void* const*>(object); }

// A clGetPlatformIDs that lists the platforms of gpushim's own search.
cl_int list_platforms(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  const auto all = Router::instance(nullptr).platforms();
  if (platforms == nullptr && count == nullptr) return CL_INVALID_VALUE;
  if (platforms != nullptr && capacity == 0) return CL_INVALID_VALUE;
  if (count != nullptr) *count = cl_uint(all.size());
  if (platforms != nullptr) std::copy_n(all.begin(), std::min<size_t>(capacity, all.size()), platforms);
  return all.empty() ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

using FindAddress = std::function<void*(const Export&)>;

Target make_target(const FindAddress& find) {
  Target target{};
  for (const Export& function : exports()) {
    void* address = find(function);
    std::memcpy(reinterpret_cast<char*>(static_cast<cl_icd_dispatch*>(&target)) + function.offset, &address,
                sizeof address);
  }
  return target;
}

// No single library knows all the platforms that gpushim's search finds, so clGetPlatformIDs is not forwarded.
Target make_target_with_own_platform_list(const FindAddress& find) {
  Target target = make_target(find);
  target.clGetPlatformIDs = list_platforms;
  return target;
}

// An old vendor's dispatch table ends early, so only the slots that exist in `version` are read.
Target target_from_dispatch_table(const void* table, std::string_view version) {
  return make_target_with_own_platform_list([&](const Export& function) {
    void* address = nullptr;
    if (function.version <= version)
      std::memcpy(&address, static_cast<const char*>(table) + function.offset, sizeof address);
    return address;
  });
}

Target target_for(const PlatformCandidate& candidate) {
  if (candidate.access != PlatformCandidate::Access::dispatch_table)
    return make_target_with_own_platform_list([&](const Export& function) { return candidate.lookup(function.name); });
  // Every table has the slots of OpenCL 1.0, which are enough to ask for the platform's version.
  const void* table = dispatch_table_of(candidate.id);
  Target minimal = target_from_dispatch_table(table, "1.0");
  if (minimal.clGetPlatformInfo == nullptr) return minimal;
  const std::string version =
      shim::opencl::query_text(minimal.clGetPlatformInfo, candidate.id, cl_uint{CL_PLATFORM_VERSION});
  if (!version.starts_with("OpenCL ")) return minimal;
  return target_from_dispatch_table(table, version.substr(7, 3));
}

Target target_for(const loader::Library& library) {
  return make_target([&](const Export& function) { return library ? library.symbol(function.name) : nullptr; });
}

// A program under `gpushim trace` must see exactly the platforms that its own libOpenCL would give it.
std::optional<Target> target_for_programs_libopencl(const void* caller) {
  constexpr const char* kTypicalExport = "clEnqueueNDRangeKernel";
  if (const void* original = original_definition(kTypicalExport, caller, Setting::opencl_library))
    return Target::of_library_containing(original);

  loader::Report ignored;
  loader::Library first;
  // Any library is accepted, so that it stays open. It may be a vendor's, and those must never be unloaded.
  const auto accept = [&](const loader::Library& library) {
    first = library;
    return true;
  };
  loader::search(kFunctions.api.source, Setting::opencl_library, loader::locations::opencl_names(), ignored, accept);
  if (!first || first.symbol(kTypicalExport) == nullptr) return std::nullopt;
  return target_for(first);
}

}  // namespace

const Target& Target::of_library_containing(const void* address) {
  static auto& by_file = *new std::map<std::string, Target>;
  const std::string file = file_containing(address);
  std::unique_lock lock(process_mutex<Target>());
  if (const auto known = by_file.find(file); known != by_file.end()) return known->second;
  // The dynamic linker has a lock of its own, which a library's constructor holds while it looks up functions.
  lock.unlock();
  const Target target = target_for(library_containing(address));
  lock.lock();
  return by_file.try_emplace(file, target).first->second;
}

Callee linked_callee(const Target& target, void* address, const char* symbol, const void* caller) {
  // The first caller's library may have only some of the functions, and this caller's the rest.
  return {address != nullptr ? address : original_definition(symbol, caller, Setting::opencl_library), &target};
}

const Router& Router::instance(const void* caller) {
  static const Router* const router = new Router(caller);
  return *router;
}

Router::Router(const void* caller) {
  if (kIsInterposer) libopencl_ = target_for_programs_libopencl(caller);
  if (!libopencl_) add_platforms_from_search();
}

void Router::add_platforms_from_search() {
  loader::Report ignored;
  const shim::opencl::PlatformSearchResult result = shim::opencl::search_for_platforms(ignored);
  for (const PlatformCandidate& candidate : result.candidates) {
    if (std::count(platforms_.begin(), platforms_.end(), candidate.id) != 0) continue;
    platforms_.push_back(candidate.id);
    if (candidate.access != PlatformCandidate::Access::exports) {
      vendors_.push_back(target_for(candidate));
      vendors_.back().dispatch_table = dispatch_table_of(candidate.id);
    } else if (!libopencl_) {
      libopencl_ = target_for(candidate);
    }
  }
  none_.clGetPlatformIDs = list_platforms;
  none_.rejects_objects = true;
}

const Target& Router::target_of(const void* object) const {
  if (object != nullptr) {
    for (const Target& vendor : vendors_) {
      if (vendor.dispatch_table == dispatch_table_of(object)) return vendor;
    }
  }
  if (libopencl_) return *libopencl_;
  // A vendor may give some kinds of object a separate dispatch table, so a sole vendor gets every object.
  return object != nullptr && vendors_.size() == 1 ? vendors_.front() : none_;
}

cl_platform_id Router::or_default(cl_platform_id platform) const {
  if (platform != nullptr || libopencl_ || platforms_.empty()) return platform;
  return platforms_.front();
}

cl_platform_id Router::platform_in(const cl_context_properties* properties) const {
  for (; properties != nullptr && properties[0] != 0; properties += 2) {
    if (properties[0] == CL_CONTEXT_PLATFORM) return reinterpret_cast<cl_platform_id>(properties[1]);
  }
  return or_default(nullptr);
}

}  // namespace shim::forward::opencl
