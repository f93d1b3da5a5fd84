#include "support/error.hpp"

#include <array>

namespace shim {

const char* name_of(Status status) {
  constexpr std::array kNames{
      "ok",           "invalid_argument", "no_device",     "not_found",      "unsupported", "invalid_code",
      "build_failed", "limit_exceeded",   "out_of_memory", "timeout",        "device_lost", "forked",
      "too_late",     "file_error",       "driver_error",  "internal_error", "singular",    "interrupted"};
  static_assert(kNames.size() == size_t(Status::interrupted) + 1);
  return size_t(status) < kNames.size() ? kNames[size_t(status)] : "unknown";
}

void fail_packed(Status status, fmt::string_view pattern, fmt::format_args arguments) {
  throw Error(status, format_packed(pattern, arguments));
}

}  // namespace shim
