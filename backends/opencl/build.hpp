// Compiles OpenCL C with the driver's compiler.
#pragma once

#include <optional>

#include "backends/opencl/context.hpp"

namespace shim::opencl {

// A source with its flags. One program may build it several times, with different text added.
class Builder {
 public:
  // Fails with unsupported if the device cannot do the maths that is asked for.
  Builder(const Context& context, const Code& code, const BuildOptions& options);

  // A copy that puts this text before the source in every build.
  Builder with_prefix(const std::string& prefix) const;

  struct Result {
    Owned<cl_program> program;
    std::string log{};
    std::string flags{};         // to build its binary with, when that is loaded from the cache
    std::string declarations{};  // serialised; see declarations.hpp
  };

  struct Variation {
    std::string prefix{};            // goes before the source
    std::string suffix{};            // goes after it
    bool keep_declarations = false;  // adds -cl-kernel-arg-info
  };

  // Fails with build_failed, or with unsupported if the source needs something that the device lacks, such as fp64.
  Result build(const Variation& variation) const;

  // The cache key for something that the driver makes from this source, which `subject` names. None if the source
  // cannot be cached.
  std::optional<std::string> cache_key(std::string_view subject) const;

  const Context& context;
  const Source source;
  bool flags_may_define_macros = false;  // which `source` then does not show

 private:
  Owned<cl_program> create_program(const std::string& text) const;
  cl_int compile(Owned<cl_program>& program, const std::string& flags) const;
  bool lacks_language_version() const;
  [[noreturn]] void fail_build(cl_int status, const std::string& log) const;

  std::string prefix_;
  std::string flags_;
  std::string language_version_;       // the value of the last -cl-std, such as "CL1.2"
  std::optional<std::string> digest_;  // of the source, its headers and its flags
};

}  // namespace shim::opencl
