// Finds CUPTI, which the CUDA toolkit and pip's nvidia-cuda-cupti package bring.
#pragma once

#include <optional>
#include <string>

#include "loader/forward/cuda/cupti_types.hpp"

namespace shim::forward::cupti {

// Whether the process has loaded any version of it.
bool is_loaded();

// If it returns nothing, `reason` says why.
std::optional<Functions> load(int driver_version, std::string& reason);

}  // namespace shim::forward::cupti
