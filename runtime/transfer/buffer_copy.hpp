// Copies from one buffer to another, on one device or between two.
#pragma once

#include "runtime/buffer.hpp"
#include "runtime/queue.hpp"

namespace shim::runtime {

struct BufferCopy {
  const Buffer& to;
  uint64_t to_offset;
  const Buffer& from;
  uint64_t from_offset;
  uint64_t size;
};

// A null queue is the default one. The ranges may overlap.
void copy_buffer(Queue* queue, const BufferCopy& copy);

// The parts of copy_buffer(), for a graph, which checks a step long before it queues it.
void check_copy(const BufferCopy& copy);
// Whether a copy within one device is one asynchronous driver call: a side is device memory, and they do not overlap.
bool is_single_driver_copy(const BufferCopy& copy);
// For such a copy whose size is not 0.
void enqueue_copy(backend::Queue& native, const BufferCopy& copy);

// What a copy between two devices waits for, since no event orders their queues. The application can interrupt both.
void wait_interruptibly(Queue& queue);
void wait_until_unused(Device& device, const Allocation& allocation);

}  // namespace shim::runtime
