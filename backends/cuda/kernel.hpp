// A function of a CUDA module, and its launches.
//
// A launch takes three steps:
//   1. launch() makes the array of argument pointers that the driver wants. OpenCL C has its own launch(), in
//      opencl_c_program.cpp, and so has a bundle's twin, in bundle_program.cpp.
//   2. enqueue() picks the path. The fast path goes straight on. The slow path, enqueue_slowly(), first makes the
//      context current, or else records the launch in a graph.
//   3. call_launch_kernel() calls cuLaunchKernel. A cooperative launch, or one that gives a cluster size, takes the
//      slow path and calls another function.
// The fast path is inlined into launch(), and all else is kept out of line.
#pragma once

#include "backends/cuda/queue.hpp"

namespace shim::cuda {

struct KernelCode {
  CUmodule module;
  const std::string& symbol;
  CodeKind compiled_from;
};

class Kernel : public backend::Kernel {
 public:
  Kernel(const Context& context, const backend::DeviceInfo& device, const KernelCode& code,
         const Signature& kernel_signature);

  void launch(backend::Queue& queue, const backend::LaunchConfig& config,
              std::span<backend::Argument> arguments) override;
  // These two are in occupancy.cpp.
  uint64_t resident_groups(const backend::LaunchConfig& config) const override;
  backend::Occupancy occupancy() const override;

 protected:
  // What cuLaunchKernel is given. At most one of `pointers` and `extra` is set.
  struct LaunchCall {
    backend::Queue& queue;
    const backend::LaunchConfig& config;
    uint64_t shared_bytes;  // of dynamic shared memory
    void** pointers;        // to each argument's value
    void** extra;           // describes one block that holds all the values
  };

  // Returns the address of the argument's value. A buffer is first turned into its device address, in place. Its type
  // changes too, so that a launch that is tried again does not add the base address twice.
  static void* prepare_argument(backend::Argument& argument) {
    if (argument.type == Type::buffer) {
      if (argument.memory != nullptr) argument.bits += argument.memory->handle;
      argument.type = Type::u64;
      argument.size = sizeof argument.bits;
    }
    return const_cast<void*>(argument.data());
  }

  [[gnu::always_inline]] void enqueue(const LaunchCall& call) {
    if (local_memory + call.shared_bytes > kDefaultSharedMemoryLimit) [[unlikely]] {
      raise_shared_memory_limit(call.shared_bytes);
    }
    const bool is_plain = has_own_context(call.queue) && !call.config.attributes.any();
    if (is_plain && context_.launches_from_any_context.load(std::memory_order_relaxed)) [[likely]] {
      const CUresult status = call_launch_kernel(call);
      if (status == CUDA_SUCCESS) [[likely]] {
        return;
      }
      if (status != CUDA_ERROR_INVALID_CONTEXT && status != CUDA_ERROR_INVALID_HANDLE) fail_launch(status);
      // This driver needs the context to be current after all, so this launch and all later ones go the slow way.
      context_.launches_from_any_context = false;
    }
    enqueue_slowly(call);
  }

 private:
  // A kernel has to opt in to more shared memory than this.
  static constexpr uint64_t kDefaultSharedMemoryLimit = 48 << 10;

  [[gnu::always_inline]] CUresult call_launch_kernel(const LaunchCall& call) const {
    const Size3& grid = call.config.groups;
    const Size3& block = call.config.local;
    return cu_.cuLaunchKernel(function_, unsigned(grid[0]), unsigned(grid[1]), unsigned(grid[2]), unsigned(block[0]),
                              unsigned(block[1]), unsigned(block[2]), unsigned(call.shared_bytes),
                              stream_of(call.queue), call.pointers, call.extra);
  }

  // It takes a copy, so that the fast path can keep the call in registers.
  [[gnu::noinline]] void enqueue_slowly(LaunchCall call) const;
  [[gnu::cold]] void launch_without_signature(backend::Queue& queue, const backend::LaunchConfig& config,
                                              std::span<backend::Argument> arguments);
  void launch_with_attributes(const LaunchCall& call) const;
  void check_grid_is_resident(const LaunchCall& call) const;
  [[gnu::noinline]] void raise_shared_memory_limit(uint64_t dynamic_bytes) const;
  void allow_cluster(const Size3& size) const;
  [[noreturn, gnu::cold]] void fail_launch(CUresult status) const;
  uint64_t read_attribute(int attribute) const;

  const Context& context_;
  const Driver& cu_;
  const backend::DeviceInfo& device_;
  CUfunction function_ = nullptr;
  mutable std::atomic<bool> shared_memory_limit_raised_{false};
  mutable std::atomic<bool> allows_large_clusters_{false};
};

}  // namespace shim::cuda
