// Builds the catalogue's kernels for one device on first use, and keeps them.
#pragma once

#include <map>

#include "ops/kernels/catalogue.hpp"
#include "ops/kernels/kernel_arguments.hpp"

namespace shim::ops {

// The number of work-groups along each axis of a launch.
struct Grid {
  uint64_t groups_x, groups_y = 1;
};

struct CompiledKernel {
  template <class... Values>
  void launch(Queue& queue, const Grid& grid, const Values&... values) const {
    KernelArguments arguments(values...);
    launch_with(queue, grid, arguments);
  }
  void launch_with(Queue& queue, const Grid& grid, KernelArguments& arguments) const;

  runtime::Ref<runtime::Kernel> kernel;  // null for an optional kernel that the device cannot run
  catalogue::Tuning tuning;
  uint64_t work_group_size;
  catalogue::KernelId id;
  uint64_t batch_size;
};

class KernelCache {
 public:
  explicit KernelCache(Device& device) : device_(device) {}

  // The kernel has the first tuning that the device can run. If it can run none, this fails with unsupported,
  // unless the kernel is optional.
  const CompiledKernel& get(const catalogue::KernelId& wanted) const;

 private:
  CompiledKernel build(const catalogue::KernelId& id) const;

  Device& device_;
  mutable std::mutex mutex_;
  mutable std::map<catalogue::KernelId, CompiledKernel> compiled_;
};

}  // namespace shim::ops
