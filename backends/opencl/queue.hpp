// Command queues and events.
#pragma once

#include "backends/opencl/context.hpp"

namespace shim::opencl {

std::unique_ptr<backend::Queue> new_queue(const Context& context);
std::unique_ptr<backend::Queue> wrap_queue(const Context& context, cl_command_queue queue);

}  // namespace shim::opencl
