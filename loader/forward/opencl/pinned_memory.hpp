// OpenCL cannot say whether a host pointer is pinned. But the only pinned memory that a program has is what the driver
// has mapped or allocated for it, so the trace remembers those ranges.
#pragma once

#include <cstddef>

#include "support/trace/trace.hpp"

namespace shim::forward::opencl {

void remember_pinned(const void* start, size_t size);
void forget_pinned(const void* start);

trace::HostMemory kind_of_host_memory(const void* pointer);

}  // namespace shim::forward::opencl
