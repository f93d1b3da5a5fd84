// Chooses how data moves between host memory and a device. Each function here is pure: it sees only the facts and the
// thresholds that it is given. docs/internals/transfers.md describes the routes.
#pragma once

#include <cstdint>
#include <string_view>

namespace shim::runtime {

// The size of each staging buffer, which is pinned host memory.
inline constexpr uint64_t kStagingBufferSize = 1 << 20;

// Every number that the choice of a route depends on. Sizes are in bytes.
struct TransferThresholds {
  // GPUSHIM_TRANSFER=direct: every copy, allocation and wait is the driver's own.
  bool is_direct = false;

  // A smaller copy takes about as long from pageable as from pinned memory, so the driver is not asked which it is.
  uint64_t min_size_to_ask_if_pinned = 16 << 10;
  // From these sizes, helper threads save more time than it takes to wake them. A read's threads wake while the device
  // is already copying, so they pay off sooner.
  uint64_t min_pipelined_write = 1 << 20;
  uint64_t min_pipelined_read = (512 << 10) + 1;
  // Below them, the caller's thread copies alone. Neither of these two counts above kStagingBufferSize.
  uint64_t max_pending_write = min_pipelined_write - 1;
  uint64_t max_staged_read = min_pipelined_read - 1;
  // Pinning the pipeline's ring takes about as long as the driver takes to copy this much.
  uint64_t bytes_to_repay_ring = 128 << 20;

  // A GPU reaches host memory over its bus. A packed call with more bytes or work-items is faster with copies.
  uint64_t max_zero_copy_bytes = 64 << 10;
  uint64_t max_zero_copy_items = 4096;
  // A zero-copy call that takes longer than this would have been faster with copies.
  uint64_t max_zero_copy_nanoseconds = 60'000;
  // Up to this size, an object that is copied both ways is faster pinned than by the driver's copies.
  uint64_t max_pinned_object = 16 << 20;
  // With fewer helper threads, the pipeline is slower than pinning an object.
  uint64_t min_helpers_for_object = 3;
};

// The defaults, with `is_direct` from a value of GPUSHIM_TRANSFER. Fails with invalid_argument.
TransferThresholds thresholds_for_setting(std::string_view value);

enum class Route {
  driver,       // the driver's own blocking copy
  pending,      // a write that is copied aside, and sent while the caller goes on
  staged,       // a copy through a staging buffer
  pipelined,    // a copy through a ring of pinned memory, which threads and the device work on at once
  zero_copy,    // the kernel uses a copy of the object in a staging buffer, so the device copies nothing
  pinned_copy,  // the object is pinned for the length of the call, and copied from there
  in_place,     // the kernel uses the caller's own memory
};

// As the trace shows it.
const char* name_of(Route route);

struct DeviceFacts {
  bool is_cpu = false;
  bool has_own_memory = false;  // it is a discrete GPU or the like, and shares no memory with the host
  bool can_access_host_memory = false;
};

// Facts about a write or a read.
struct CopyFacts {
  uint64_t size = 0;
  bool is_pinned = false;  // of the host memory
  bool may_defer = false;  // of a write: only gpushim's later work can see the device memory
};

// driver, pending or pipelined.
Route write_route(const TransferThresholds& thresholds, const DeviceFacts& device, const CopyFacts& copy);
// driver, staged or pipelined.
Route read_route(const TransferThresholds& thresholds, const DeviceFacts& device, const CopyFacts& copy);

// Until this is true, the driver does the copies that would be pipelined. `bytes` is their total, with the present one.
bool is_ring_worth_pinning(const TransferThresholds& thresholds, uint64_t bytes);

// Whether a packed call with that many bytes of host objects and that many work-items may take the zero-copy route.
bool may_use_zero_copy(const TransferThresholds& thresholds, const DeviceFacts& device, uint64_t bytes, double items);

// Facts about a packed call's host object, or about several that overlap.
struct ObjectFacts {
  uint64_t size = 0;
  bool may_use_in_place = false;  // it cannot move, is aligned, and has GPUSHIM_WRITE or a const parameter
  bool is_read_and_written = false;
  bool may_pin = false;  // it is one object, which cannot move and is not pinned already
  bool fits_staging_buffer = false;
  bool call_is_zero_copy = false;
};

// in_place, zero_copy, staged, pinned_copy or driver. With the last two, the copies then take the route of any write or
// read of that size.
Route object_route(const TransferThresholds& thresholds, const DeviceFacts& device, const ObjectFacts& object);

// Whether an object leaves the staged or the pinned_copy route for the driver route, if the ring and enough
// helper threads are there to pipeline its copies.
bool prefers_pipeline(const TransferThresholds& thresholds, const DeviceFacts& device, const ObjectFacts& object);

// Whether an object for which the device has no room takes the in_place route instead.
bool may_spill_to_host(const TransferThresholds& thresholds, const DeviceFacts& device, const ObjectFacts& object);

}  // namespace shim::runtime
