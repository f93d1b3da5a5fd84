// Compiles OpenCL C with the driver.
#pragma once

#include "backends/opencl/context.hpp"

namespace shim::opencl {

class Builder {
 public:
  Builder(const Context& context, const Code& code, const BuildOptions& options);

  struct Built {
    Owned<cl_program> program;
    std::string log;
  };

  struct Variation {
    std::string preface{};
    std::string appendix{};
    bool keep_declarations = false;
  };

  // Fails with build_failed, or with unsupported for want of fp64.
  Built build(const Variation& variation) const;

  const Context& context;
  const Source source;

 private:
  Owned<cl_program> from_text(const std::string& text) const;
  std::string log_of(cl_program program) const;

  std::string flags_;
};

}  // namespace shim::opencl
