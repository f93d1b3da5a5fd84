#include "runtime/transfer/mapping.hpp"

#include <algorithm>
#include <list>

#include "runtime/transfer/transfers.hpp"

namespace shim::runtime {
namespace {

// A copy is as well aligned as the host device's own buffers.
struct alignas(128) MappedBlock {
  std::byte bytes[128];
};

struct BufferMapping {
  Ref<Buffer> buffer;
  uint64_t offset = 0, size = 0;
  bool is_written = false;
  void* pointer = nullptr;
  std::unique_ptr<MappedBlock[]> copy{};  // null if `pointer` is to the buffer's own memory
};

// Lists hand a mapping over with no allocation, so that it cannot be lost on the way.
using BufferMappings = std::list<BufferMapping>;

// Needs the lock.
BufferMappings& open_mappings() {
  static auto& mappings = *new BufferMappings;
  return mappings;
}

void add_open_mapping(BufferMappings& one) {
  const std::lock_guard lock(process_mutex<BufferMapping>());
  open_mappings().splice(open_mappings().begin(), one);
}

BufferMappings take_open_mapping(const Buffer& buffer, void* pointer) {
  const std::lock_guard lock(process_mutex<BufferMapping>());
  BufferMappings& open = open_mappings();
  const auto found = std::find_if(open.begin(), open.end(), [&](const BufferMapping& mapping) {
    return mapping.buffer.get() == &buffer && mapping.pointer == pointer;
  });
  if (found == open.end()) {
    fail(Status::invalid_argument, "`pointer` is not a mapping of this buffer, or it has been unmapped already");
  }
  BufferMappings one;
  one.splice(one.begin(), open, found);
  return one;
}

void end_mapping(Queue& queue, const BufferMapping& mapping) {
  const Buffer& buffer = *mapping.buffer;
  if (mapping.copy) {
    if (mapping.is_written) write(&queue, buffer, mapping.offset, mapping.pointer, mapping.size);
  } else if (!buffer.pinned()) {
    queue.run_blocking({}, [&](backend::Queue& native) { native.unmap(*buffer.memory, mapping.pointer); });
  }
}

}  // namespace

void* map_buffer(Queue* queue, Buffer& buffer, uint64_t offset, uint64_t size, bool is_written) {
  buffer.check_range("a mapping", offset, size);
  Queue& chosen = buffer.device().queue_or_default(queue, "buffer");
  if (size == 0) return nullptr;
  {
    const std::lock_guard lock(process_mutex<BufferMapping>());
    open_mappings();  // made now, so that nothing can fail once the driver has mapped the memory
  }
  BufferMappings one(1);
  BufferMapping& mapping = one.front();
  mapping = {Ref<Buffer>::to(buffer), offset, size, is_written};
  chosen.run_blocking({}, [&](backend::Queue& native) {
    mapping.pointer = buffer.pinned() ? buffer.host(offset) : native.map(buffer.address_at(offset), size, is_written);
  });
  if (mapping.pointer == nullptr) {
    // A mapping that is only written is read too, so that the bytes which the host leaves alone keep their values.
    // NOLINTNEXTLINE(modernize-make-unique): that would clear the memory first
    mapping.copy.reset(new MappedBlock[(size - 1) / sizeof(MappedBlock) + 1]);
    mapping.pointer = mapping.copy.get();
    read(&chosen, buffer, offset, mapping.pointer, size);
  }
  void* pointer = mapping.pointer;
  add_open_mapping(one);
  return pointer;
}

void unmap_buffer(Queue* queue, const Buffer& buffer, void* pointer) {
  Queue& chosen = buffer.device().queue_or_default(queue, "buffer");
  if (pointer == nullptr) return;
  BufferMappings one = take_open_mapping(buffer, pointer);
  try {
    end_mapping(chosen, one.front());
  } catch (...) {
    add_open_mapping(one);
    throw;
  }
}

}  // namespace shim::runtime
