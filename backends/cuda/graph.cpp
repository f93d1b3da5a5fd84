// Builds, updates and launches a CUDA graph that is one chain of nodes.
#include "backends/cuda/graph.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "backends/cuda/launch_attributes.hpp"
#include "backends/cuda/queue.hpp"

namespace shim::cuda {
namespace {

using backend::DeviceAddress;

// Copy and fill nodes are two-dimensional. A plain copy or fill has one row, and a row's pitch must be below 2 GiB.
constexpr uint64_t kMaxRowBytes = uint64_t{1} << 30;

struct GraphNode {
  CUgraphNode handle;
  backend::LaunchAttributes attributes;
};

// Adds nodes to a graph. Each depends on the one before, so they run in order, as on a queue.
class ChainBuilder final : public NodeRecorder {
 public:
  ChainBuilder(const Context& context, CUgraph graph) : context_(context), graph_(graph) {}

  void add(const KernelNode& node, const backend::LaunchAttributes& attributes) override {
    append(context_.cu.cuGraphAddKernelNode, &node);
    const AttributeList list(attributes);
    for (const LaunchAttribute& attribute : list.items()) {
      context_.call(context_.cu.cuGraphKernelNodeSetAttribute, nodes.back().handle, attribute.id, &attribute.value);
    }
    nodes.back().attributes = attributes;
  }
  void add(const CopyNode& node) override { append(context_.cu.cuGraphAddMemcpyNode, &node, context_.get()); }
  void add(const FillNode& node) override { append(context_.cu.cuGraphAddMemsetNode, &node, context_.get()); }

  std::vector<GraphNode> nodes;

 private:
  template <class Function, class... Arguments>
  void append(const Function& function, Arguments... arguments) {
    CUgraphNode node = nullptr;
    const CUgraphNode* dependencies = nodes.empty() ? nullptr : &nodes.back().handle;
    const size_t dependency_count = nodes.empty() ? 0 : 1;
    context_.call(function, &node, graph_, dependencies, dependency_count, arguments...);
    nodes.push_back({node, {}});
  }

  const Context& context_;
  CUgraph graph_;
};

// Gives new parameters to the kernel nodes of one step. A launch has one node, or one for each of its slices.
class NodeUpdater final : public NodeRecorder {
 public:
  NodeUpdater(const Context& context, CUgraphExec executable, std::span<const GraphNode> nodes)
      : context_(context), executable_(executable), nodes_(nodes) {}

  using NodeRecorder::add;
  void add(const KernelNode& node, const backend::LaunchAttributes& attributes) override {
    if (nodes_.empty()) fail(Status::unsupported, "an update cannot add a node to a graph");
    if (attributes != nodes_.front().attributes)
      fail(Status::unsupported, "an update cannot change a node's attributes");
    context_.call(context_.cu.cuGraphExecKernelNodeSetParams, executable_, nodes_.front().handle, &node);
    nodes_ = nodes_.subspan(1);
  }

  void require_all_updated() const {
    if (!nodes_.empty()) fail(Status::unsupported, "an update cannot take a node out of a graph");
  }

 private:
  const Context& context_;
  CUgraphExec executable_;
  std::span<const GraphNode> nodes_;  // those that are still to be updated
};

class Graph final : public backend::Graph {
 public:
  explicit Graph(const Context& context) : context_(context), cu_(context.cu) {}
  ~Graph() override { clear(); }

  void rehearse(const Step& step) const override {
    NodeRecorder recorder;
    step(recorder);
  }

  void build(size_t count, const std::function<void(size_t, backend::Queue&)>& step) override {
    const ScopedContext scope(context_);
    CUgraph graph = nullptr;
    context_.call(cu_.cuGraphCreate, &graph, 0U);
    graph_ = graph;
    ChainBuilder chain(context_, graph);
    for (size_t index = 0; index < count; ++index) {
      step(index, chain);
      step_ends_.push_back(chain.nodes.size());
    }
    nodes_ = std::move(chain.nodes);
    CUgraphExec executable = nullptr;
    if (!nodes_.empty()) context_.call(cu_.cuGraphInstantiateWithFlags, &executable, graph, 0ULL);
    executable_ = executable;
  }

  void update(size_t index, const Step& step) override {
    const ScopedContext scope(context_);
    const size_t first = index > 0 ? step_ends_[index - 1] : 0;
    NodeUpdater updater(context_, executable_, std::span(nodes_).subspan(first, step_ends_[index] - first));
    step(updater);
    updater.require_all_updated();
  }

  void launch(backend::Queue& queue) override {
    if (executable_ == nullptr) return;
    const CurrentContext scope(context_);
    context_.call(cu_.cuGraphLaunch, executable_, stream_of(queue));
  }

  void clear() noexcept override {
    if (executable_ != nullptr) context_.destroy(cu_.cuGraphExecDestroy, std::exchange(executable_, nullptr));
    if (graph_ != nullptr) context_.destroy(cu_.cuGraphDestroy, std::exchange(graph_, nullptr));
    nodes_.clear();
    step_ends_.clear();
  }

 private:
  const Context& context_;
  const Driver& cu_;
  CUgraph graph_ = nullptr;           // kept, because an update refers to its nodes
  CUgraphExec executable_ = nullptr;  // null if there are no nodes
  std::vector<GraphNode> nodes_;
  std::vector<size_t> step_ends_;  // for each step, the index in nodes_ just past its last node
};

}  // namespace

std::unique_ptr<backend::Graph> new_graph(const Context& context) {
  const Driver& cu = context.cu;
  const bool complete = cu.cuGraphCreate && cu.cuGraphDestroy && cu.cuGraphAddKernelNode && cu.cuGraphAddMemcpyNode &&
                        cu.cuGraphAddMemsetNode && cu.cuGraphInstantiateWithFlags && cu.cuGraphExecDestroy &&
                        cu.cuGraphLaunch;
  return complete ? std::make_unique<Graph>(context) : nullptr;
}

void NodeRecorder::write(DeviceAddress to, const void* from, uint64_t size, bool wait) {
  if (wait) fail_to_wait();
  add_copy(CU_MEMORYTYPE_DEVICE, address_of(to), CU_MEMORYTYPE_HOST, reinterpret_cast<uint64_t>(from), size);
}

void NodeRecorder::read(void* to, DeviceAddress from, uint64_t size, bool wait) {
  if (wait) fail_to_wait();
  add_copy(CU_MEMORYTYPE_HOST, reinterpret_cast<uint64_t>(to), CU_MEMORYTYPE_DEVICE, address_of(from), size);
}

void NodeRecorder::copy(DeviceAddress to, DeviceAddress from, uint64_t size) {
  add_copy(CU_MEMORYTYPE_DEVICE, address_of(to), CU_MEMORYTYPE_DEVICE, address_of(from), size);
}

void NodeRecorder::copy_region(const backend::RegionCopy& region, bool wait) {
  if (wait) fail_to_wait();
  const std::optional<CopyNode> node = copy_node_of(region);
  if (!node) return backend::Queue::copy_region(region, wait);
  add(*node);
}

bool NodeRecorder::fill(DeviceAddress to, uint64_t size, std::span<const std::byte> pattern) {
  const CUdeviceptr address = address_of(to);
  const uint64_t element_size = pattern.size();
  const bool is_supported_size = element_size == 1 || element_size == 2 || element_size == 4;
  if (!is_supported_size || address % element_size != 0) return false;
  unsigned value = 0;
  std::memcpy(&value, pattern.data(), element_size);
  for (uint64_t done = 0; done < size; done += kMaxRowBytes) {
    const uint64_t row = std::min(kMaxRowBytes, size - done);
    add(FillNode{address + done, row, value, unsigned(element_size), row / element_size, 1});
  }
  return true;
}

void NodeRecorder::fail_to_wait() { fail(Status::unsupported, "a graph cannot contain a wait"); }

void NodeRecorder::add_copy(int to_type, uint64_t to, int from_type, uint64_t from, uint64_t size) {
  for (uint64_t done = 0; done < size; done += kMaxRowBytes) {
    const uint64_t row = std::min(kMaxRowBytes, size - done);
    const auto endpoint = [&](int type, uint64_t address) {
      const bool is_host = type == CU_MEMORYTYPE_HOST;
      return CopyNode::End{.MemoryType = type,
                           .Host = is_host ? reinterpret_cast<void*>(address + done) : nullptr,
                           .Device = is_host ? 0 : address + done,
                           .Pitch = row,
                           .Height = 1};
    };
    add(CopyNode{endpoint(from_type, from), endpoint(to_type, to), row, 1, 1});
  }
}

}  // namespace shim::cuda
