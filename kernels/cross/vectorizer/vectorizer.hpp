// Vectorises host code across work-items, so that each lane of a SIMD register runs one of them, as in a GPU's warp.
//
// LLVM's loop vectoriser takes only innermost loops, so it leaves any kernel that has a loop of its own. It also runs
// both sides of every branch, and knows nothing of barriers. steps.hpp lists the steps of this one.
#pragma once

#include "kernels/cross/kernel_metadata.hpp"

namespace shim::cross {

// The value of GPUSHIM_VECTORIZE.
enum class Vectorizing { automatic, always, off };

// Fails with invalid_argument.
Vectorizing vectorizing_setting();

// Replaces a kernel's work-item function by this one, unless it cannot or that would be slower:
//
//   i1 (i8* %first_frame, i8* %frame, i1 %is_first_round, i32 %items, the work-item state, the kernel's parameters)
//
// It runs one vector of consecutive work-items along x, up to their next barrier, and returns true if it stopped at
// one. The first `items` lanes have a work-item. `frame` is that vector's own memory, of
// `info.vector_frame_bytes`. If the vector splits, it is called once for each part. Their frames follow `first_frame`,
// which starts with an i32 that counts them.
//
// `info.kernel.lanes` is above 1 if the kernel was vectorised. The trace has a note with the outcome.
void vectorize(ir::Module& module, KernelInfo& info, Target target, Vectorizing setting);

}  // namespace shim::cross
