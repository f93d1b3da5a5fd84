// One run of NVRTC.
#pragma once

#include "kernels/source/source.hpp"
#include "loader/cuda/nvrtc.hpp"

namespace shim::cuda {

struct NvrtcOutput {
  int status = nvrtc::NVRTC_SUCCESS;  // after a failure, only the log is set
  std::string log;
  std::string ptx;
  std::string cubin;                 // empty if the target is PTX
  std::vector<std::string> symbols;  // in the order of the names
};

// `names` are C++ expressions for kernels, such as `scale<float>`. The compiler instantiates each of them. Code that
// does not compile is no exception here.
NvrtcOutput run_nvrtc(const nvrtc::Compiler& nv, const Source& source, const std::vector<std::string>& flags,
                      const std::vector<std::string>& names);

}  // namespace shim::cuda
