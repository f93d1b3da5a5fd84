// Source as one text, for a driver that takes no headers in memory.
#pragma once

#include "kernels/source.hpp"

namespace shim {

// Each #include of a gathered header is replaced by that header. Fails with limit_exceeded.
std::string with_headers_pasted(const Source& source);

}  // namespace shim
