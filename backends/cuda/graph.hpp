#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

// Null if the driver lacks what it takes.
inline std::unique_ptr<backend::Graph> new_graph(const Context& /*context*/) { return nullptr; }

}  // namespace shim::cuda
