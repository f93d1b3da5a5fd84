// The standard C and C++ headers, for NVRTC, which has none.
#pragma once

#include <map>

#include "backends/cuda/compiler/toolkit_headers.hpp"
#include "kernels/source/source.hpp"
#include "support/os/temp_dir.hpp"

namespace shim::cuda {

// The text for each name. They are our own (in include/), forwards to libcu++, or empty.
const std::map<std::string, std::string>& standard_headers();

bool mentions_standard_header(const Source& source);

// They have to be files. One in memory would take the place of any header of that name, even of libcu++'s own "limits".
// NVRTC has the device code of <cuda_runtime.h> built in. So where the toolkit lacks that or <cuda.h>, a stand-in that
// gives only the version is written too.
void write_standard_headers(const TempDir& temp_dir, const ToolkitHeaders& toolkit);

// Includes what nvcc includes in every file, and what programs commonly get from that by accident.
inline constexpr std::string_view kImplicitIncludes =
    "#include <cuda_runtime_api.h>\n#include <float.h>\n#include <math.h>\n#include <stdint.h>\n#include "
    "<stdio.h>\n#include <string.h>\n";

}  // namespace shim::cuda
