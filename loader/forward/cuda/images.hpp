// The code that a program gives to the CUDA driver to load or link: PTX, a cubin or a fat binary.
#pragma once

#include <string>
#include <string_view>

#include "loader/forward/cuda/queries.hpp"

namespace shim::forward::cuda {

struct Image {
  // Most functions take an image without its size, so that is read from the image's own header.
  static Image at(const void* address);
  static Image of(std::string_view bytes);

  bool is_ptx() const { return extension == "ptx"; }

  std::string_view bytes;
  std::string_view extension;
};

// The options of the driver's compiler, as the program gives them.
struct JitOptions {
  // Such as "CU_JIT_OPTIMIZATION_LEVEL=3". Those that only receive a log or a time are left out.
  std::string text() const;

  unsigned count = 0;
  const void* keys = nullptr;  // CUjit_option
  void** values = nullptr;
};

// The compiler's errors for PTX that has failed to load. The program may not have asked for them, so it is compiled
// again.
std::string error_log_of(const Queries& cu, const Image& ptx);

}  // namespace shim::forward::cuda
