// Finds libcuda for the forwarding functions, and answers for it on a machine that has none.
#include "loader/forward/cuda/driver.hpp"

#include "loader/forward/linking.hpp"
#include "loader/locations.hpp"
#include "loader/search.hpp"

namespace shim::forward::cuda {
namespace {

using shim::cuda::CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, shim::cuda::CUDA_ERROR_INVALID_VALUE,
    shim::cuda::CUDA_ERROR_NO_DEVICE, shim::cuda::CUDA_ERROR_STUB_LIBRARY, shim::cuda::CUDA_SUCCESS;

// The fallback for cuDeviceGetCount and cuDriverGetVersion.
int fallback_get_zero(int* count) {
  if (count != nullptr) *count = 0;
  return CUDA_ERROR_NO_DEVICE;
}

// The fallback for cuGetErrorName.
int fallback_get_error_name(int status, const char** text) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *text = official_status_name(status);
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// The fallback for cuGetErrorString. A program prints this text as it gives up, so it says why there is no driver.
int fallback_get_error_string(int status, const char** text) {
  const int result = fallback_get_error_name(status, text);
  if (result == CUDA_SUCCESS && status == CUDA_ERROR_NO_DEVICE) *text = driver().report.reason.c_str();
  return result;
}

void* fallback_for(std::string_view name) {
  if (name == "cuDeviceGetCount" || name == "cuDriverGetVersion") return reinterpret_cast<void*>(fallback_get_zero);
  if (name == "cuGetErrorName") return reinterpret_cast<void*>(fallback_get_error_name);
  return name == "cuGetErrorString" ? reinterpret_cast<void*>(fallback_get_error_string) : nullptr;
}

bool examine(const loader::Library& library, Driver& found) {
  const auto get_version = reinterpret_cast<int (*)(int*)>(library.symbol("cuDriverGetVersion"));
  int version = 0;
  const bool is_real_driver =
      library.symbol("cuInit") != nullptr && get_version != nullptr && get_version(&version) != CUDA_ERROR_STUB_LIBRARY;
  if (is_real_driver) {
    found.library = library;
    return true;
  }
  found.report.attempts.push_back({text_of(library.path()), false,
                                   "it is the CUDA toolkit's stub, or is not a CUDA driver",
                                   "take its folder off the library path, and install NVIDIA's driver"});
  return false;
}

const Driver* load() {
  auto* found = new Driver;
  const bool has_library =
      loader::search(kFunctions.api.source, Setting::cuda_library, loader::locations::cuda_names(), found->report,
                     [&](const loader::Library& library) { return examine(library, *found); });
  if (!has_library) found->report.conclude(shim::cuda::kDriverNotFound);
  return found;
}

}  // namespace

void* Driver::address(const char* name) const { return library ? library.symbol(name) : fallback_for(name); }

const Driver& driver() {
  static const Driver* const found = load();
  return *found;
}

Callee linked_callee(Function& function, const void* caller) noexcept try {
  void* address = function.linked_address.load(std::memory_order_acquire);
  if (address != nullptr) return {address};
  address = original_definition(function.symbol, caller, Setting::cuda_library);
  if (address == nullptr) address = driver().address(function.symbol);
  function.linked_address = address;
  return {address};
} catch (const std::exception&) {
  return {};  // there is no memory for the search, and the next call tries again
}

int status_of_missing_function() noexcept try {
  return driver().library ? CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER : CUDA_ERROR_NO_DEVICE;
} catch (const std::exception&) {
  return shim::cuda::CUDA_ERROR_OUT_OF_MEMORY;
}

}  // namespace shim::forward::cuda
