// Rectangular copies between images, buffers and host memory, on one device or between two.
#pragma once

#include "runtime/queue.hpp"
#include "runtime/transfer/region.hpp"

namespace shim::runtime {

// A null queue is the default one.
void copy_region(Queue* queue, const RegionCopy& copy);

// The parts of copy_region(), for a graph. Both are for a copy within one device that is not empty.
// Whether the backend can do it by itself, with no bounce buffer and no work on the host.
bool is_driver_region_copy(const RegionCopy& copy);
// For such a copy. `wait` is that of backend::Queue::copy_region().
void enqueue_region_copy(backend::Queue& native, const RegionCopy& copy, bool wait = false);

}  // namespace shim::runtime
