// NVRTC has size_t, ptrdiff_t and NULL built in.
#pragma once

// libcu++ spells the standard macros in its own way, and may be included after these headers.
#pragma nv_diag_suppress 47

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#endif

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
}  // namespace std
