//// string.h cstring
// Device code has only these two functions, under nvcc too.
#pragma once
#include <stddef.h>

namespace std {
using ::memcpy;
using ::memset;
}  // namespace std
