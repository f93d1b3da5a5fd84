//// stddef.h cstddef
// NVRTC has size_t, ptrdiff_t and NULL built in.
#pragma once

// libcu++ spells the standard macros in its own way, and may be included after these headers.
#pragma nv_diag_suppress 47

// glibc's headers define these. An #if would take them for 0 if they were missing.
#define __WORDSIZE 64
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __BYTE_ORDER __LITTLE_ENDIAN
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#define BYTE_ORDER __BYTE_ORDER

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#endif

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
}  // namespace std
