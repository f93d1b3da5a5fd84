//// stdio.h cstdio
#pragma once
#include <stddef.h>

namespace std {
using ::printf;
}
