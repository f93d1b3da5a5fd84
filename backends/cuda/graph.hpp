// CUDA graphs. Nodes are added one by one and not by stream capture, because a cuCtxSynchronize on any thread would
// invalidate a capture.
#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

// Null if the driver lacks any of the graph functions.
std::unique_ptr<backend::Graph> new_graph(const Context& context);

// A queue that runs nothing. It turns each launch, copy and fill into a graph node, and passes the node to add(). This
// base class discards the nodes, which is enough to check a step.
//
// Its handle is 0, so a launch on it takes Kernel::enqueue()'s slow path. Only that path has to look for a recorder.
class NodeRecorder : public backend::Queue {
 public:
  virtual void add(const KernelNode& /*node*/, const backend::LaunchAttributes& /*attributes*/) {}
  virtual void add(const CopyNode& /*node*/) {}
  virtual void add(const FillNode& /*node*/) {}

  void write(backend::DeviceAddress to, const void* from, uint64_t size, bool wait) final;
  void read(void* to, backend::DeviceAddress from, uint64_t size, bool wait) final;
  void copy(backend::DeviceAddress to, backend::DeviceAddress from, uint64_t size) final;
  void copy_region(const backend::RegionCopy& region, bool wait) final;
  bool fill(backend::DeviceAddress to, uint64_t size, std::span<const std::byte> pattern) final;
  std::unique_ptr<backend::Event> record() final { fail_to_wait(); }
  void after(const backend::Event& /*event*/) final { fail_to_wait(); }
  void finish() final { fail_to_wait(); }

 private:
  [[noreturn]] static void fail_to_wait();
  void add_copy(int to_type, uint64_t to, int from_type, uint64_t from, uint64_t size);
};

}  // namespace shim::cuda
