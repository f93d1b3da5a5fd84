// Does any operation of the table: it checks the operands, converts them, and hands them to the code for its method.
#pragma once

#include "ops/promotion.hpp"

namespace shim::ops {

// What a call gives.
struct Result {
  Device* device;
  Types types;
  View::Rank rank;
  uint64_t rows, columns;
};

// `out` is the output if that exists, or else a scalar view of the type that is wanted, or of an unknown one.
Result result_of(const Call& call, const View& out);

// A scalar `out` is given the result of a whole reduction.
void compute(Queue* queue, const Call& call, const Result& result, View& out);

}  // namespace shim::ops
