// A device's buffers: device memory, pinned host memory, and memory that the caller owns.
#pragma once

#include <map>
#include <mutex>

#include "backends/memory_budget.hpp"
#include "backends/opencl/context.hpp"

namespace shim::opencl {

// backend::Device describes the functions. The allocator must outlive its buffers.
class Allocator {
 public:
  explicit Allocator(const Context& context) : context_(context), cl_(context.cl) {}

  // Allocations beyond this many bytes fail. Drivers allocate lazily, and would accept them.
  void set_device_memory(uint64_t size) { budget_.total = size; }

  std::unique_ptr<backend::Memory> allocate(uint64_t size);
  std::unique_ptr<backend::Memory> allocate_pinned(uint64_t size);
  std::unique_ptr<backend::Memory> wrap(cl_mem memory, uint64_t size);
  std::unique_ptr<backend::Memory> pin(void* host, uint64_t size);
  bool is_pinned(const void* host);
  // OpenCL has no query for this, so it is the device's memory less what was allocated here.
  uint64_t free_memory() const { return budget_.left(); }
  backend::MemoryBudget& budget() { return budget_; }

 private:
  class Buffer;

  const Context& context_;
  const Platform& cl_;
  backend::MemoryBudget budget_;

  // No query says whether an address is in a mapped buffer, so the pinned ranges are listed here. The key is a range's
  // end and the value its start, so upper_bound() finds the only range that can hold an address.
  std::map<const void*, const void*> pinned_ranges_;
  std::mutex pinned_ranges_mutex_;
};

}  // namespace shim::opencl
