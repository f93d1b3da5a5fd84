// Whether two views share memory.
#pragma once

#include "ops/view.hpp"

namespace shim::ops {

// It is exact for vectors, and for matrices with a stride of 1. Another matrix counts with the gaps along its nearer
// axis.
bool overlap(const View& first, const View& second);

// Whether each element of one is that of the other.
bool are_same(const View& a, const View& b);

// Whether its strides keep all its elements apart, with no interleaving of rows and columns.
bool has_distinct_elements(const View& view);

}  // namespace shim::ops
