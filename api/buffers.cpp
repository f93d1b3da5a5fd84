// Buffers and collectors.
#include "api/boundary.hpp"
#include "runtime/memory/collectors.hpp"
#include "runtime/transfer/buffer_copy.hpp"
#include "runtime/transfer/fill.hpp"
#include "runtime/transfer/mapping.hpp"
#include "runtime/transfer/transfers.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::runtime;

namespace {

collectors::Collector collector_of(gpushim_collector function, void* user) {
  const auto invoke = [](const collectors::Collector& self, Device& device, uint64_t size) {
    reinterpret_cast<gpushim_collector>(self.function)(self.user, handle_of<gpushim_device>(device), size);
  };
  return {invoke, reinterpret_cast<void (*)()>(required(function, "collector")), user};
}

}  // namespace

gpushim_status gpushim_buffer_create(gpushim_device* device, uint64_t size, uint32_t flags, gpushim_buffer** buffer) {
  return guarded_create(buffer, [&] {
    check_flags(flags, GPUSHIM_BUFFER_PINNED, "flags");
    return Buffer::create(object<Device>(device, "device"), size, (flags & GPUSHIM_BUFFER_PINNED) != 0);
  });
}

gpushim_status gpushim_buffer_view(gpushim_buffer* buffer, uint64_t offset, uint64_t size, gpushim_buffer** view) {
  return guarded_create(view, [&] { return object<Buffer>(buffer, "buffer").view(offset, size); });
}

uint64_t gpushim_buffer_size(gpushim_buffer* buffer) {
  const Buffer* found = object_or_null<Buffer>(buffer);
  return found != nullptr ? found->size : 0;
}

gpushim_status gpushim_buffer_host_pointer(gpushim_buffer* buffer, void** pointer) {
  return guarded([&] {
    *required(pointer, "pointer") = nullptr;
    const Buffer& found = object<Buffer>(buffer, "buffer");
    found.device().require_usable();
    if (!found.pinned()) fail(Status::invalid_argument, "only a pinned buffer has a host pointer");
    *pointer = found.host(0);
  });
}

gpushim_status gpushim_buffer_write(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t offset, const void* data,
                                    uint64_t size) {
  return guarded([&] {
    write(optional_object<Queue>(queue, "queue"), object<Buffer>(buffer, "buffer"), offset,
          size > 0 ? required(data, "data") : data, size);
  });
}

gpushim_status gpushim_buffer_read(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t offset, void* data,
                                   uint64_t size) {
  return guarded([&] {
    read(optional_object<Queue>(queue, "queue"), object<Buffer>(buffer, "buffer"), offset,
         size > 0 ? required(data, "data") : data, size);
  });
}

gpushim_status gpushim_buffer_fill(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t offset, uint64_t size,
                                   const void* pattern, uint64_t pattern_size) {
  return guarded([&] {
    fill(optional_object<Queue>(queue, "queue"), object<Buffer>(buffer, "buffer"), offset, size,
         span_of(static_cast<const std::byte*>(pattern), pattern_size, "pattern"));
  });
}

gpushim_status gpushim_buffer_copy(gpushim_queue* queue, gpushim_buffer* to, uint64_t to_offset, gpushim_buffer* from,
                                   uint64_t from_offset, uint64_t size) {
  return guarded([&] {
    Queue* chosen = optional_object<Queue>(queue, "queue");
    copy_buffer(chosen, {object<Buffer>(to, "to"), to_offset, object<Buffer>(from, "from"), from_offset, size});
  });
}

gpushim_status gpushim_buffer_map(gpushim_queue* queue, gpushim_buffer* buffer, uint64_t offset, uint64_t size,
                                  uint32_t access, void** pointer) {
  return guarded([&] {
    *required(pointer, "pointer") = nullptr;
    check_flags(access, GPUSHIM_READ | GPUSHIM_WRITE, "access");
    if (access == 0) fail(Status::invalid_argument, "`access` has neither GPUSHIM_READ nor GPUSHIM_WRITE");
    *pointer = map_buffer(optional_object<Queue>(queue, "queue"), object<Buffer>(buffer, "buffer"), offset, size,
                          (access & GPUSHIM_WRITE) != 0);
  });
}

gpushim_status gpushim_buffer_unmap(gpushim_queue* queue, gpushim_buffer* buffer, void* pointer) {
  return guarded(
      [&] { unmap_buffer(optional_object<Queue>(queue, "queue"), object<Buffer>(buffer, "buffer"), pointer); });
}

gpushim_status gpushim_device_trim(gpushim_device* device) {
  return guarded([&] {
    Device& found = object<Device>(device, "device");
    found.require_usable();
    found.trim();
  });
}

gpushim_status gpushim_collector_add(gpushim_collector collector, void* user) {
  return guarded([&] { collectors::add(collector_of(collector, user)); });
}

gpushim_status gpushim_collector_remove(gpushim_collector collector, void* user) {
  return guarded([&] { collectors::remove(collector_of(collector, user)); });
}
