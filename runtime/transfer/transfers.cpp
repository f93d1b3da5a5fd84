#include "runtime/transfer/transfers.hpp"

#include <cstring>

namespace shim::runtime {
namespace {

// To ask whether memory is pinned takes a driver call. So that is asked only if the route would depend on the answer.
Route blocking_route(Device& device, const HostTransfer& transfer) {
  const auto choose = transfer.to_device ? write_route : read_route;
  CopyFacts copy{.size = transfer.size};
  if (choose(device.thresholds, device.facts, copy) == Route::driver) return Route::driver;
  copy.is_pinned = is_pinned(device, transfer.host, transfer.size);
  return choose(device.thresholds, device.facts, copy);
}

// False if no staging buffer could be had.
bool try_staged_read(Device& device, backend::Queue& queue, const HostTransfer& transfer) {
  const StagingBuffer staging(device.staging);
  if (staging.data == nullptr) return false;
  queue.for_blocking_copies().read(staging.data, transfer.device, transfer.size, /*wait=*/true);
  std::memcpy(transfer.host, staging.data, transfer.size);
  return true;
}

// The queue is idle. Returns the route that was taken, which is the driver's if the chosen one lacks what it needs.
Route run_transfer(Device& device, backend::Queue& queue, const HostTransfer& transfer) {
  const Route route = blocking_route(device, transfer);
  if (route == Route::pipelined && device.pipeline.try_copy(transfer)) return route;
  if (route == Route::staged && try_staged_read(device, queue, transfer)) return route;

  backend::Queue& copier = device.thresholds.is_direct ? queue : queue.for_blocking_copies();
  if (transfer.to_device) {
    copier.write(transfer.device, transfer.host, transfer.size, /*wait=*/true);
  } else {
    copier.read(transfer.host, transfer.device, transfer.size, /*wait=*/true);
  }
  return Route::driver;
}

// False if the write is for another route. The facts that cost a lock or a driver call are checked last.
bool try_pending_write(Queue& queue, const Buffer& buffer, uint64_t offset, const void* data, uint64_t size) {
  Device& device = buffer.device();
  CopyFacts copy{.size = size, .may_defer = buffer.allocation->is_private()};
  if (write_route(device.thresholds, device.facts, copy) != Route::pending) return false;
  if (trace::needs().device_times) return false;  // a trace can time only work that is on the caller's queue

  // Pending writes have a queue of their own, so whatever must come before this one has to have finished.
  if (!queue.timeline->is_idle()) queue.wait(backend::kForever);
  if (!device.lifetimes.is_unused(*buffer.allocation)) return false;
  return device.run_without_flush([&] {
    copy.is_pinned = is_pinned(device, data, size);
    return write_route(device.thresholds, device.facts, copy) == Route::pending &&
           device.pending_writes.enqueue(*buffer.allocation, buffer.offset + offset, data, size);
  });
}

trace::HostMemory host_memory_for_trace(Device& device, const HostTransfer& transfer) {
  if (!trace::needs().device_times || device.facts.is_cpu) return trace::HostMemory::none;
  const bool pinned = device.run([&] { return device.native.is_pinned(transfer.host); });
  return pinned ? trace::HostMemory::pinned : trace::HostMemory::pageable;
}

}  // namespace

void write(Queue* queue, const Buffer& buffer, uint64_t offset, const void* data, uint64_t size) {
  buffer.check_range("a write", offset, size);
  Queue& chosen = buffer.device().queue_or_default(queue, "buffer");
  if (size == 0) return;
  if (buffer.pinned()) {
    chosen.run_blocking({"write", size}, [&](backend::Queue&) { std::memmove(buffer.host(offset), data, size); });
  } else if (try_pending_write(chosen, buffer, offset, data, size)) {
    trace_route("write", Route::pending, size);
  } else {
    auto* host = static_cast<std::byte*>(const_cast<void*>(data));  // a write only reads it
    transfer_blocking(chosen, {.to_device = true, .device = buffer.address_at(offset), .host = host, .size = size});
  }
}

void read(Queue* queue, const Buffer& buffer, uint64_t offset, void* data, uint64_t size) {
  buffer.check_range("a read", offset, size);
  Queue& chosen = buffer.device().queue_or_default(queue, "buffer");
  if (size == 0) return;
  if (buffer.pinned()) {
    chosen.run_blocking({"read", size}, [&](backend::Queue&) { std::memmove(data, buffer.host(offset), size); });
  } else {
    auto* host = static_cast<std::byte*>(data);
    transfer_blocking(chosen, {.to_device = false, .device = buffer.address_at(offset), .host = host, .size = size});
  }
}

void transfer_blocking(Queue& queue, const HostTransfer& transfer) {
  const char* name = transfer.to_device ? "write" : "read";
  Route taken = Route::driver;
  queue.run_blocking({name, transfer.size, /*is_kernel=*/false, host_memory_for_trace(queue.device(), transfer)},
                     [&](backend::Queue& native) { taken = run_transfer(queue.device(), native, transfer); });
  trace_route(name, taken, transfer.size);
}

bool is_pinned(Device& device, const void* host, uint64_t size) {
  return size >= device.thresholds.min_size_to_ask_if_pinned && device.native.is_pinned(host);
}

void trace_route(const char* what, Route route, uint64_t size) noexcept try {
  if (trace::enabled()) trace::line("gpushim", format("{} route={} size={}", what, name_of(route), size));
} catch (const std::exception&) {
  // The data has moved, so the call must succeed even if there is no memory for the note.
}

}  // namespace shim::runtime
