// Streams and events.
#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

// The handles up to this one stand for a stream of whichever context is current; this one, of the calling thread too.
inline constexpr uint64_t kPerThreadStream = 2;

std::unique_ptr<backend::Queue> new_queue(const Context& context, bool timed);
std::unique_ptr<backend::Queue> wrap_queue(const Context& context, CUstream stream);

inline CUstream stream_of(const backend::Queue& queue) { return reinterpret_cast<CUstream>(queue.handle); }

}  // namespace shim::cuda
