// Elementwise work on the host.
#pragma once

#include "ops/engine.hpp"

namespace shim::ops::host {

// Applies a formula to contiguous elements. `out` may be `x` or `y`, and `a` is a number's bits.
using Routine = void (*)(void* out, const void* x, const void* y, uint64_t a, uint64_t count);
Routine routine_of(Formula formula, Type type);

void map(Queue& queue, const Map& map);
void transpose(Queue& queue, const View& out, const View& in);

}  // namespace shim::ops::host
