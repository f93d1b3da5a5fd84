// Rectangular copies, as the driver's image and rectangle commands.
#pragma once

#include "backends/opencl/context.hpp"

namespace shim::opencl {

// With `wait`, the host memory can be reused on return. False if nothing was queued, because the driver cannot be
// trusted with this copy between buffers, or between a buffer and host memory.
bool try_enqueue_region(const Context& context, cl_command_queue queue, const backend::RegionCopy& copy, bool wait);

}  // namespace shim::opencl
