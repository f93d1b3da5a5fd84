// The types in which an operation works. Where a call promotes, they are those of NumPy 2.
#pragma once

#include "ops/operations.hpp"

namespace shim::ops {

struct Types {
  Type operands;  // what they are all converted to, but for a condition
  Type result;
};

// Fails for operands that the operation does not take. `wanted` is the type of the output, or unknown. It is heeded
// where the operation leaves a choice.
Types types_of(const Call& call, Device& device, Type wanted);

// Kernels compute in f32, f64, i32, i64 and u64. This gives the one that holds every value of the type.
Type working_type(Type type);

// Whether it keeps or raises the kind, in the order bool, unsigned, signed, real. Digits may be lost.
bool converts_within_kind(Type from, Type to);

// Gives a scalar that type. Fails for a plain number that it cannot hold, unless that `may_overflow` to infinity.
View scalar_as(const View& scalar, Type type, bool may_overflow = false);

}  // namespace shim::ops
