// The interposer's table of CUDA functions in a build without cuda.h, which is empty.
#include "loader/forward/cuda/driver.hpp"

namespace shim::forward::cuda {

constinit const FunctionTable kFunctions{shim::cuda::kApi, {}, nullptr};

const char* official_status_name(int /*status*/) { return nullptr; }

}  // namespace shim::forward::cuda
