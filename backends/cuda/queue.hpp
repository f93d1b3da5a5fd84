// Queues and events, which are CUDA's streams and events.
#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

std::unique_ptr<backend::Queue> new_queue(const Context& context, bool timed, unsigned flags);
std::unique_ptr<backend::Queue> wrap_queue(const Context& context, CUstream stream);
std::unique_ptr<backend::Queue> borrow_stream(const Context& context, CUstream stream, bool timed);

// The region as cuMemcpy3DAsync and a graph take it. None if it is a single row, or a pitch is too large for them.
std::optional<CopyNode> copy_node_of(const backend::RegionCopy& region);

// Whether the queue is a real stream, which belongs to one context, and not one of the special handles.
inline bool has_own_context(const backend::Queue& queue) { return queue.handle > kPerThreadStream; }

inline CUdeviceptr address_of(backend::DeviceAddress address) { return address.memory->handle + address.offset; }

inline CUstream stream_of(const backend::Queue& queue) { return reinterpret_cast<CUstream>(queue.handle); }

}  // namespace shim::cuda
