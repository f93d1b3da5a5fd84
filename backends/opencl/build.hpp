// Compiles OpenCL C with the driver.
#pragma once

#include <optional>

#include "backends/opencl/context.hpp"

namespace shim::opencl {

class Builder {
 public:
  // Fails with unsupported if the device cannot do the maths that is asked for.
  Builder(const Context& context, const Code& code, const BuildOptions& options);

  // One like this, whose every build has that text before the source.
  Builder with_preface(std::string preface) const;

  struct Built {
    Owned<cl_program> program;
    std::string log{};
    std::string flags{};         // that a binary of it is built with again
    std::string declarations{};  // of its kernels, as sections: a binary need not keep them
  };

  struct Variation {
    std::string preface{};
    std::string appendix{};
    bool keep_declarations = false;
  };

  // Fails with build_failed, or with unsupported for want of fp64.
  Built build(const Variation& variation) const;

  // For whatever `subject` names that the driver makes of this source. None if that cannot be cached.
  std::optional<std::string> cache_key(std::string_view subject) const;

  const Context& context;
  const Source source;

 private:
  Owned<cl_program> from_text(const std::string& text) const;

  std::string preface_;
  std::string flags_;
  std::optional<std::string> digest_;
};

}  // namespace shim::opencl
