//// utility
// NVRTC has std::move and std::forward built in.
#pragma once
#include <cuda/std/utility>

namespace std {
using ::cuda::std::declval;
using ::cuda::std::get;
using ::cuda::std::index_sequence;
using ::cuda::std::integer_sequence;
using ::cuda::std::make_index_sequence;
using ::cuda::std::make_integer_sequence;
using ::cuda::std::make_pair;
using ::cuda::std::pair;
using ::cuda::std::swap;
}  // namespace std
