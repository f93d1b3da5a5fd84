// Tells a build that failed because the device lacks an optional feature from one that failed on a mistake.
#pragma once

#include "backends/opencl/context.hpp"

namespace shim::opencl {

// The extension or the feature of OpenCL C that an error in the log is about, if the device lacks it. Otherwise "".
// `is_opencl_c_2` says that the build asked for OpenCL C 2.0 or later.
std::string_view missing_feature_in(std::string_view log, const Context& context, bool is_opencl_c_2);

}  // namespace shim::opencl
