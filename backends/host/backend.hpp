// The host backend: kernels as machine code, on gpushim's own threads.
#pragma once

#include "backends/backend.hpp"

namespace shim::host {

backend::Opened open_backend();

// Fails with invalid_argument unless the text is a value for GPUSHIM_HOST_TARGET.
void check_target(std::string_view value);

}  // namespace shim::host
