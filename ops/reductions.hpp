// Reductions of a whole array, of each row, or of each column.
#pragma once

#include "ops/engine.hpp"

namespace shim::ops {

enum class Extent { whole, each_row, each_column };

// This checks its operands. `y` is `x`, unless the reduction is a dot product. A scalar `out` is given the result.
void reduce(Queue* queue, Reduction reduction, Extent extent, View& out, const View& x, const View& y);

// These do not, and x is not empty. `out` is a column with an element for each result.
void reduce_whole(Queue& queue, Reduction reduction, const View& out, const View& x, const View& y);
void reduce_columns(Queue& queue, Reduction reduction, const View& out, const View& x, const View& y);

// What a sum of that type is given as.
inline Type sum_type(Type type) { return is_real(type) ? type : Type::i64; }

}  // namespace shim::ops
