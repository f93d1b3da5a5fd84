//// stdlib.h cstdlib
#pragma once
#include <stddef.h>

// glibc's <stdlib.h> declares these, and much CUDA code relies on that.
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define RAND_MAX 2147483647
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

namespace std {
using ::abs;
using ::free;
using ::labs;
using ::llabs;
using ::malloc;
}  // namespace std
