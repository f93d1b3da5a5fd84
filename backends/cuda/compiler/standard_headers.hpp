// The standard C and C++ headers, for NVRTC, which has none.
#pragma once

#include "kernels/source/source.hpp"

namespace shim::cuda {

// Each has the name under which code includes it. They are our own (in include/), forwards to libcu++, or empty.
const std::vector<Source::Header>& standard_headers();

// Includes what nvcc includes in every file, and what programs commonly get from that by accident.
inline constexpr std::string_view kImplicitIncludes =
    "#include <float.h>\n#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n";

}  // namespace shim::cuda
