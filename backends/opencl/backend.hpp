// The OpenCL backend.
#pragma once

#include "backends/backend.hpp"

namespace shim::opencl {

backend::Opened open_backend();

}  // namespace shim::opencl
