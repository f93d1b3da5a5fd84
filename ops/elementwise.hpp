// Elementwise steps and copies. Along an axis of size 1, an operand is repeated to the output's shape.
#pragma once

#include "ops/engine.hpp"

namespace shim::ops {

// These do not check their operands. map() changes the views in `step`.
void map(Queue& queue, Map& step);
// The formula is that for the type of the first operand.
void map(Queue& queue, Formula formula, const View& out, std::initializer_list<View> operands);
// It converts, and fills from a scalar.
void assign(Queue& queue, const View& out, const View& in);
// A new view whose columns are contiguous.
View copy_of(Queue& queue, const View& in, Type type);
// The view itself if it has that type, or else a copy in the same order.
View as_type(Queue& queue, const View& in, Type type);

// This one checks them.
void transpose(Queue* queue, const View& out, const View& in);

}  // namespace shim::ops
