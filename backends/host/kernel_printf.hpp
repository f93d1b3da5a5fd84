// The printf that kernels import.
#pragma once

namespace shim::host {

// Returns 0, or -1 if it could not print, as OpenCL C's printf does.
int kernel_printf(const char* pattern, const char* packed_arguments);

}  // namespace shim::host
