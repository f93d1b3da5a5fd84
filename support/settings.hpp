// The settings. Each takes its value from an environment variable, unless the API has given it one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Each row is X(enumerator of Setting, environment variable).
// clang-format off
#define GPUSHIM_SETTINGS(X) \
  X(device, "GPUSHIM_DEVICE") \
  X(backends, "GPUSHIM_BACKENDS") \
  X(trace, "GPUSHIM_TRACE") \
  X(cuda_library, "GPUSHIM_CUDA_LIBRARY") \
  X(opencl_library, "GPUSHIM_OPENCL_LIBRARY") \
  X(nvrtc_library, "GPUSHIM_NVRTC_LIBRARY") \
  X(real, "GPUSHIM_REAL") \
  X(clang, "GPUSHIM_CLANG") \
  X(libclc, "GPUSHIM_LIBCLC") \
  X(threads, "GPUSHIM_THREADS") \
  X(host_target, "GPUSHIM_HOST_TARGET") \
  X(cache, "GPUSHIM_CACHE") \
  X(cache_limit, "GPUSHIM_CACHE_LIMIT") \
  X(trace_timing, "GPUSHIM_TRACE_TIMING") \
  X(check, "GPUSHIM_CHECK") \
  X(pool_limit, "GPUSHIM_POOL_LIMIT") \
  X(vendor_libraries, "GPUSHIM_VENDOR_LIBRARIES") \
  X(cublas_library, "GPUSHIM_CUBLAS_LIBRARY") \
  X(cusolver_library, "GPUSHIM_CUSOLVER_LIBRARY") \
  X(clblast_library, "GPUSHIM_CLBLAST_LIBRARY") \
  X(blas_library, "GPUSHIM_BLAS_LIBRARY") \
  X(library_path, "GPUSHIM_LIBRARY_PATH") \
  X(temporary_folder, "GPUSHIM_TMPDIR") \
  X(probe, "GPUSHIM_PROBE") \
  X(transfer, "GPUSHIM_TRANSFER") \
  X(trace_programs, "GPUSHIM_TRACE_PROGRAMS") \
  X(cupti_library, "GPUSHIM_CUPTI_LIBRARY") \
  X(vectorize, "GPUSHIM_VECTORIZE")
// clang-format on

namespace shim {

#define GPUSHIM_SETTING_ENUMERATOR(enumerator, variable) enumerator,
enum class Setting { GPUSHIM_SETTINGS(GPUSHIM_SETTING_ENUMERATOR) };
#undef GPUSHIM_SETTING_ENUMERATOR

#define GPUSHIM_SETTING_NAME(enumerator, variable) variable,
inline constexpr std::array kSettingNames{GPUSHIM_SETTINGS(GPUSHIM_SETTING_NAME)};
#undef GPUSHIM_SETTING_NAME

inline const char* name_of(Setting setting) { return kSettingNames[size_t(setting)]; }

namespace settings {

// Finds a setting by a name such as "GPUSHIM_TRACE" or "trace", in upper or lower case. Fails with not_found.
Setting named(std::string_view name);

// The current value, without the whitespace around it. The string is never freed.
const std::string& get(Setting setting);

// Like get(), for a caller that acts on the value irreversibly, as by loading a library. It can then no longer change.
const std::string& freeze(Setting setting);

// Freezes a setting, and returns what `parse` makes of it. A value that `parse` refuses is not frozen, so it can still
// be corrected.
template <class Parse>
auto freeze(Setting setting, Parse parse) {
  parse(get(setting));
  return parse(freeze(setting));
}

// With no value, the environment variable applies again. Fails with too_late if it would change a frozen setting.
void set(Setting setting, std::optional<std::string_view> value);

// On is 1, on or true, and off is 0, off or false, in upper or lower case. An empty value is neither.
bool is_on(std::string_view value);
bool is_off(std::string_view value);

// Fails with invalid_argument unless the value is on, off or empty.
void check_switch(Setting setting, std::string_view value);

// Parses a size such as "64M" into bytes. Off is 0, and an empty value gives nothing. Fails with invalid_argument.
std::optional<uint64_t> parse_size(Setting setting, std::string_view value);

}  // namespace settings
}  // namespace shim
