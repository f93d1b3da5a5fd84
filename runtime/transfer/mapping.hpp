// Gives the host an address for a range of a buffer: the buffer's own memory where that is possible, or else a copy.
#pragma once

#include "runtime/buffer.hpp"
#include "runtime/queue.hpp"

namespace shim::runtime {

// A null queue is the default one. Returns null for an empty range.
void* map_buffer(Queue* queue, Buffer& buffer, uint64_t offset, uint64_t size, bool is_written);

// If it fails, the mapping remains, and so does what the host wrote.
void unmap_buffer(Queue* queue, const Buffer& buffer, void* pointer);

}  // namespace shim::runtime
