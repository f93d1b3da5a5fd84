// A driver's own graph: steps that it is given once, and then queues with one call.
#pragma once

#include <cstddef>
#include <functional>

namespace shim::backend {

class Queue;

// A step is told by queuing it on a stand-in for a queue, which takes launches, fills and copies that do not wait.
// Only rehearse() may be called by several threads at once.
class Graph {
 public:
  using Step = std::function<void(Queue&)>;

  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  virtual ~Graph() = default;

  // Fails as the backend would if the step were queued, and keeps nothing.
  virtual void rehearse(const Step& step) const = 0;
  // Of a graph that is new or cleared. If it fails, clear() it.
  virtual void build(size_t count, const std::function<void(size_t index, Queue&)>& step) = 0;
  // Both that step and the new one are one launch of the same kernel. If it fails, clear() the graph.
  virtual void update(size_t index, const Step& step) = 0;
  virtual void launch(Queue& queue) = 0;
  // Launches that are queued go on.
  virtual void clear() noexcept = 0;
};

}  // namespace shim::backend
