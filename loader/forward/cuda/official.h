// Includes NVIDIA's headers, for generate.py and for the code that it writes.
#pragma once

// With this, cuda.h declares each function under every name that libcuda exports: the old versions and _ptsz too.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier): NVIDIA's name
#include <cuda.h>
#if __has_include(<cudaProfiler.h>)
#include <cudaProfiler.h>
#endif
