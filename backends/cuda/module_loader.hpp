// Loads PTX, cubins and fatbins into the current context, linking them if there are several.
#pragma once

#include "backends/cuda/context.hpp"
#include "kernels/code.hpp"

namespace shim::cuda {

// Sets `log` to the JIT compiler's. Fails with unsupported if the code is not for this GPU, and otherwise with
// build_failed.
CUmodule load_module(const Context& context, const std::vector<const Code*>& inputs, std::string& log);

}  // namespace shim::cuda
