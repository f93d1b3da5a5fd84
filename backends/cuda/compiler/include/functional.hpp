//// functional
#pragma once
#include <cuda/std/functional>

namespace std {
using ::cuda::std::divides;
using ::cuda::std::equal_to;
using ::cuda::std::greater;
using ::cuda::std::greater_equal;
using ::cuda::std::less;
using ::cuda::std::less_equal;
using ::cuda::std::minus;
using ::cuda::std::multiplies;
using ::cuda::std::not_equal_to;
using ::cuda::std::plus;
}  // namespace std
