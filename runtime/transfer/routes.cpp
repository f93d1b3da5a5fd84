#include "runtime/transfer/routes.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace shim::runtime {
namespace {

// A driver is slow only when it copies between pageable memory and a device's own.
bool can_beat_driver(const TransferThresholds& thresholds, const DeviceFacts& device, const CopyFacts& copy) {
  return !thresholds.is_direct && device.has_own_memory && !copy.is_pinned;
}

}  // namespace

TransferThresholds thresholds_for_setting(std::string_view value) {
  const std::string mode = lower(trim(value));
  if (!mode.empty() && mode != "auto" && mode != "direct") {
    fail(Status::invalid_argument, "GPUSHIM_TRANSFER is {}; expected auto or direct", string_literal(value));
  }
  return {.is_direct = mode == "direct"};
}

const char* name_of(Route route) {
  switch (route) {
    case Route::pending: return "pending";
    case Route::staged: return "staged";
    case Route::pipelined: return "pipelined";
    case Route::zero_copy: return "zero-copy";
    case Route::pinned_copy: return "pinned-copy";
    case Route::in_place: return "in-place";
    case Route::driver: break;
  }
  return "driver";
}

Route write_route(const TransferThresholds& thresholds, const DeviceFacts& device, const CopyFacts& copy) {
  if (!can_beat_driver(thresholds, device, copy)) return Route::driver;
  if (copy.may_defer && copy.size <= std::min(thresholds.max_pending_write, kStagingBufferSize)) return Route::pending;
  return copy.size >= thresholds.min_pipelined_write ? Route::pipelined : Route::driver;
}

Route read_route(const TransferThresholds& thresholds, const DeviceFacts& device, const CopyFacts& copy) {
  if (!can_beat_driver(thresholds, device, copy)) return Route::driver;
  if (copy.size <= std::min(thresholds.max_staged_read, kStagingBufferSize)) return Route::staged;
  return copy.size >= thresholds.min_pipelined_read ? Route::pipelined : Route::driver;
}

bool is_ring_worth_pinning(const TransferThresholds& thresholds, uint64_t bytes) {
  return bytes >= thresholds.bytes_to_repay_ring;
}

bool may_use_zero_copy(const TransferThresholds& thresholds, const DeviceFacts& device, uint64_t bytes, double items) {
  if (thresholds.is_direct || !device.can_access_host_memory || bytes == 0) return false;
  // A CPU has no bus to cross.
  return device.is_cpu || (bytes <= thresholds.max_zero_copy_bytes && items <= double(thresholds.max_zero_copy_items));
}

Route object_route(const TransferThresholds& thresholds, const DeviceFacts& device, const ObjectFacts& object) {
  if (thresholds.is_direct) return Route::driver;
  if (device.is_cpu && object.may_use_in_place) return Route::in_place;
  if (object.fits_staging_buffer) return object.call_is_zero_copy ? Route::zero_copy : Route::staged;

  const bool can_pin = object.may_pin && device.has_own_memory && device.can_access_host_memory;
  const bool repays_pinning =
      object.is_read_and_written && object.size > kStagingBufferSize && object.size <= thresholds.max_pinned_object;
  return can_pin && repays_pinning ? Route::pinned_copy : Route::driver;
}

bool prefers_pipeline(const TransferThresholds& thresholds, const DeviceFacts& device, const ObjectFacts& object) {
  if (!device.has_own_memory || !object.may_pin || object.size < thresholds.min_pipelined_write) return false;
  const Route route = object_route(thresholds, device, object);
  return route == Route::staged || route == Route::pinned_copy;
}

bool may_spill_to_host(const TransferThresholds& thresholds, const DeviceFacts& device, const ObjectFacts& object) {
  return !thresholds.is_direct && device.can_access_host_memory && object.may_use_in_place;
}

}  // namespace shim::runtime
