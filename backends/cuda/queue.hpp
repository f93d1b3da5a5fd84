// Streams and events.
#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

std::unique_ptr<backend::Queue> new_queue(const Context& context);
std::unique_ptr<backend::Queue> wrap_queue(const Context& context, CUstream stream);

inline CUstream stream_of(const backend::Queue& queue) { return reinterpret_cast<CUstream>(queue.handle); }

}  // namespace shim::cuda
