//// array
#pragma once
#include <cuda/std/array>

namespace std {
using ::cuda::std::array;
using ::cuda::std::get;
}  // namespace std
