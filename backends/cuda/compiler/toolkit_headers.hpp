// Finds NVIDIA's headers, such as cuda_fp16.h and CCCL, which are installed apart from NVRTC.
#pragma once

#include "loader/cuda/nvrtc.hpp"
#include "support/files.hpp"

namespace shim::cuda {

struct ToolkitHeaders {
  std::vector<Path> folders;  // the one that suits this NVRTC best comes first
  std::string identity;       // changes if a package is installed in one of them, or is updated

  bool has(std::string_view header) const;
};

ToolkitHeaders find_toolkit_headers(const nvrtc::Compiler& nv);

// If the compiler's log says that one of NVIDIA's headers is missing, a line that names its package. Otherwise "".
std::string advice_on_missing_header(const nvrtc::Compiler& nv, std::string_view log);

}  // namespace shim::cuda
