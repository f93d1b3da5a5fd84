// The fake libcuda's graphs, which are built node by node or captured from a stream.
#pragma once

#include <vector>

#include "cuda.hpp"

namespace fake::cuda {

// The last copy of each calls its destructor.
using UserObjects = std::vector<std::shared_ptr<void>>;

struct Node {
  size_t index;
  bool is_kernel;
  Work work;
};

struct Graph {
  Context* context;
  std::deque<Node> nodes{};
  UserObjects user_objects{};
  Counted<kGraph> counted{};
};

struct Executable {
  Context* context;
  const Graph* origin;
  std::vector<Work> node_work{};
  UserObjects user_objects{};
  Counted<kGraph> counted{};
};

}  // namespace fake::cuda
