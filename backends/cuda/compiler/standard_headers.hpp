// The standard C and C++ headers, for NVRTC, which has none.
#pragma once

#include <map>

#include "kernels/source/source.hpp"
#include "support/os/temp_dir.hpp"

namespace shim::cuda {

// The text for each name. They are our own (in include/), forwards to libcu++, or empty.
const std::map<std::string, std::string>& standard_headers();

bool mentions_standard_header(const Source& source);

// They have to be files. One in memory would take the place of any header of that name, even of libcu++'s own "limits".
// NVRTC has the device code of <cuda_runtime.h> built in, so with `lacks_runtime` that is there too, and is empty.
void write_standard_headers(const TempDir& temp_dir, bool lacks_runtime);

// Includes what nvcc includes in every file, and what programs commonly get from that by accident.
inline constexpr std::string_view kImplicitIncludes =
    "#include <float.h>\n#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n";

}  // namespace shim::cuda
