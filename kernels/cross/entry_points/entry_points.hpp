// Generates the functions that a backend calls, from the .ll templates in this folder. Each works out the work-item
// state and the kernel's arguments, and calls the kernel's work-item function.
#pragma once

#include <string>

#include "kernels/cross/kernel_metadata.hpp"

namespace shim::cross {

// Returns the module's text, with one PTX entry point for each kernel.
std::string with_ptx_entry_points(ir::Module module, const KernelInfos& kernels);

// Whether a host function is so long that some of LLVM's passes would be slow on it.
bool is_long(const ir::Symbol& function);

// Returns the module's text, with one work-item loop for each region of each kernel.
std::string with_work_item_loops(ir::Module module, const KernelInfos& kernels);

}  // namespace shim::cross
