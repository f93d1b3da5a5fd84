// A driver's own graph.
#pragma once

namespace shim::backend {

class Graph {
 public:
  virtual ~Graph() = default;
};

}  // namespace shim::backend
