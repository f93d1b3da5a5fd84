// Reductions on the host. How the work is cut up depends on the shape alone, and so do the bits of a sum.
#pragma once

#include "ops/engine.hpp"

namespace shim::ops::host {

uint64_t parts_of(const Pass& pass);
void reduce(Queue& queue, const Pass& pass);

}  // namespace shim::ops::host
