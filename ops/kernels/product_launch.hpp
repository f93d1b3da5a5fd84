// Launches the kernels of a matrix product.
#pragma once

#include "ops/engine.hpp"
#include "ops/kernels/kernel_cache.hpp"
#include "ops/kernels/product_plan.hpp"

namespace shim::ops {

// Any plan gives the right result for any shape. If the device cannot run the plan's tiling, it runs the square one.
void launch_product(const KernelCache& kernels, Queue& queue, const Product& product, const ProductPlan& plan);

}  // namespace shim::ops
