// The CUDA backend.
#pragma once

#include "backends/backend.hpp"

namespace shim::cuda {

backend::Opened open_backend();

// How the search for NVRTC went. `with_driver` lets it ask the CUDA driver which versions would suit.
const loader::Report& compiler_report(bool with_driver);

}  // namespace shim::cuda
