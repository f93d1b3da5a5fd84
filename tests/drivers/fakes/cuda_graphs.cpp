// The fake libcuda's graphs. Nodes run in the order that they were added, which must be the only order that their
// dependencies allow.
//
//   FAKE_CUDA_INSTANTIATE   what cuGraphInstantiateWithFlags returns (0)
//   FAKE_CUDA_UPDATE        what cuGraphExecKernelNodeSetParams returns (0)
#include <cstring>
#include <vector>

#include "cuda_copies.hpp"
#include "cuda_graphs.hpp"

namespace fake::cuda {

struct Fill {
  Address to;
  size_t pitch;
  unsigned value, word_size;
  size_t width, height;
};

namespace {

char* mapped(Address address, size_t size) {
  const Allocation* allocation = allocation_of(address, size);
  if (allocation == nullptr || allocation->pinned) abort_on_misuse("a node uses memory that is not allocated");
  return reinterpret_cast<char*>(address);
}

Status add(Node** node, Graph* graph, Node* const* dependencies, size_t count, bool is_kernel, Work work) {
  auto& nodes = checked(graph).nodes;
  const bool is_in_chain = nodes.empty() ? count == 0 : count == 1 && dependencies[0] == &nodes.back();
  if (!is_in_chain) {
    abort_on_misuse("the node could run at the same time as the one before");
  }
  *node = &nodes.emplace_back(Node{nodes.size(), is_kernel, std::move(work)});
  return kSuccess;
}

// Unlike a launch, a node is of no use once its module is gone.
Status prepare_node(const Launch& launch, Work& work) {
  Work run;
  if (const Status status = prepare(launch, run)) return status;
  work = [run, module = module_lifetime(launch.function)] {
    if (module.expired()) abort_on_misuse("a node's module was unloaded");
    return run();
  };
  return kSuccess;
}

template <class Object>
int destroy_counted(const char* function, Object* handle) {
  return call(function, Requires::context_to_clean_up, [&] {
    delete &checked(handle);
    return kSuccess;
  });
}

}  // namespace

FAKE_EXPORT int cuGraphCreate(Graph** graph, unsigned flags) {
  return call(__func__, Requires::context, [&] {
    if (flags != 0) return kInvalidValue;
    *graph = new Graph{current()};
    return kSuccess;
  });
}

FAKE_EXPORT int cuGraphDestroy(Graph* graph) { return destroy_counted(__func__, graph); }
FAKE_EXPORT int cuGraphExecDestroy(Executable* executable) { return destroy_counted(__func__, executable); }

FAKE_EXPORT int cuGraphAddKernelNode(Node** node, Graph* graph, Node* const* after, size_t count,
                                     const Launch* launch) {
  return call(__func__, Requires::context, [&] {
    Work work;
    if (const Status status = prepare_node(*launch, work)) return status;
    return add(node, graph, after, count, true, work);
  });
}

FAKE_EXPORT int cuGraphAddMemcpyNode(Node** node, Graph* graph, Node* const* after, size_t count, const Copy* given,
                                     Context* context) {
  return call(__func__, Requires::context, [&] {
    const Copy copy = *given;
    if (context != current() || !copy.is_valid()) return kInvalidValue;
    return add(node, graph, after, count, false, [copy] { return copy.run(/*is_node=*/true); });
  });
}

FAKE_EXPORT int cuGraphAddMemsetNode(Node** node, Graph* graph, Node* const* after, size_t count, const Fill* given,
                                     Context* context) {
  return call(__func__, Requires::context, [&] {
    const Fill fill = *given;
    const size_t word = fill.word_size;
    if (context != current() || (word != 1 && word != 2 && word != 4) || fill.to % word != 0 || fill.width == 0 ||
        fill.height != 1) {
      return kInvalidValue;
    }
    return add(node, graph, after, count, false, [fill, word] {
      char* to = mapped(fill.to, fill.width * word);
      for (size_t index = 0; index < fill.width; ++index) std::memcpy(to + index * word, &fill.value, word);
      return kSuccess;
    });
  });
}

FAKE_EXPORT int cuGraphInstantiateWithFlags(Executable** executable, Graph* graph, unsigned long long /*flags*/) {
  return call(__func__, Requires::context, [&] {
    if (const auto status = Status(env_number("FAKE_CUDA_INSTANTIATE", 0))) return status;
    *executable = new Executable{current(), graph};
    (*executable)->user_objects = graph->user_objects;
    for (const Node& node : checked(graph).nodes) (*executable)->node_work.push_back(node.work);
    return kSuccess;
  });
}

FAKE_EXPORT int cuGraphExecKernelNodeSetParams(Executable* executable, Node* node, const Launch* launch) {
  return call(__func__, Requires::context, [&] {
    if (const auto status = Status(env_number("FAKE_CUDA_UPDATE", 0))) return status;
    if (!node->is_kernel || &checked(executable).origin->nodes.at(node->index) != node)
      abort_on_misuse("that is the wrong node");
    return prepare_node(*launch, executable->node_work.at(node->index));
  });
}

FAKE_EXPORT int cuGraphLaunch(Executable* executable, Stream* stream) {
  return call(__func__, Requires::context, [&]() -> int {
    if (is_captured(stream)) return check_uncapturable(stream);
    return submit(stream, [node_work = checked(executable).node_work, kept = executable->user_objects] {
      for (const Work& work : node_work) {
        if (const Status status = work()) return status;
      }
      return kSuccess;
    });
  });
}

// Graphs and executable graphs that have not been destroyed.
FAKE_EXPORT int fake_cuda_graphs() { return live(kGraph); }

}  // namespace fake::cuda
