// Work for the host's threads.
#pragma once

#include "ops/engine.hpp"

namespace shim::ops::host {

// Does pieces from `first` to before `end`, on a thread with a large stack. It may not throw, and so may not allocate.
using Task = std::function<void(uint64_t first, uint64_t end)>;

// Where a view's elements are. A task holds these and no view, which would keep memory from being retired.
template <class T>
struct Elements {
  explicit Elements(const View& view)
      : first(view.address<T>()), rows(view.rows), columns(view.columns), down(view.down), across(view.across) {}
  T& operator()(uint64_t row, uint64_t column = 0) const {
    return first[int64_t(row) * down + int64_t(column) * across];
  }

  T* first;
  uint64_t rows, columns;
  int64_t down, across;
};

// `cost` is roughly how many simple steps a piece takes, so that little work wakes few threads.
void submit(Queue& queue, const char* name, const std::array<const View*, 4>& used, uint64_t pieces, uint64_t cost,
            const Task& task);

}  // namespace shim::ops::host
