// Device memory, pinned host memory, and memory that the caller owns. backend::Device describes each function.
#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

std::unique_ptr<backend::Memory> allocate(const Context& context, uint64_t size);
std::unique_ptr<backend::Memory> allocate_pinned(const Context& context, uint64_t size);
void check_address(const Context& context, uint64_t address, uint64_t size, bool is_captured);
std::unique_ptr<backend::Memory> wrap_memory(const Context& context, uint64_t address, uint64_t size);
std::unique_ptr<backend::Memory> pin(const Context& context, void* host, uint64_t size);
bool is_pinned(const Context& context, const void* host);

}  // namespace shim::cuda
