// Elementwise operations, and copies.
#pragma once

#include "ops/engine.hpp"

namespace shim::ops {

// These check their operands.
void unary(Queue* queue, Formula formula, const View& out, const View& x);
void binary(Queue* queue, Formula formula, bool swapped, const View& out, const View& x, const View& y);
void axpy(Queue* queue, const View& y, const View& a, const View& x);
void copy(Queue* queue, const View& out, const View& in);
void transpose(Queue* queue, const View& out, const View& in);

// Host memory that holds a view's elements with no gaps.
struct HostArray {
  void* data;
  Type type;
  bool is_by_columns;
};
void write(Queue* queue, const View& out, const HostArray& in);
void read(Queue* queue, const View& in, const HostArray& out);

// These do not. `assign` converts, and fills from a scalar.
void map(Queue& queue, Formula formula, const View& out, const View& x, const View& y, const View& a = {});
void assign(Queue& queue, const View& out, const View& in);
// A new view whose columns are contiguous.
View copy_of(Queue& queue, const View& in, Type type);

}  // namespace shim::ops
