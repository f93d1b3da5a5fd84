//// iterator
// Before CUDA 12.5, CUB relies on this for <type_traits> too.
#pragma once
#include <cuda/std/iterator>
#include <type_traits>

namespace std {
using ::cuda::std::iterator_traits;
using ::cuda::std::random_access_iterator_tag;
}  // namespace std
