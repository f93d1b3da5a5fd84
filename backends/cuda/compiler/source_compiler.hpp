// Compiles one CUDA C++ source with NVRTC, for any number of targets, and caches the results.
#pragma once

#include <functional>

#include "backends/cuda/compiler/nvrtc_run.hpp"
#include "backends/cuda/compiler/toolkit_headers.hpp"
#include "kernels/cuda/image.hpp"
#include "kernels/cuda/target.hpp"
#include "support/os/temp_dir.hpp"

namespace shim::cuda {

// Whether the flags choose the architecture.
bool names_target(const std::vector<std::string>& flags);

struct CompiledSource {
  Image ptx;
  std::optional<Image> cubin;  // none if the target is PTX
};

class SourceCompiler {
 public:
  // Fails with unsupported if that NVRTC was not found.
  SourceCompiler(const nvrtc::Compiler& nv, Source source, BuildOptions options);

  // A target among the options' flags overrides this one. Fails with build_failed.
  CompiledSource compile(const Target& target);

  const std::string& source_name() const { return source_.name; }

  // What the cache stores.
  struct Result {
    NvrtcOutput output;
    bool is_like_nvcc = false;
  };

 private:
  std::vector<std::string> flags_for(const Target& target) const;
  const Path& standard_folder();
  NvrtcOutput run(Source source, std::vector<std::string> flags, bool like_nvcc);
  Result run_either_way(const std::vector<std::string>& flags);
  std::string cached(const char* kind, const std::vector<std::string>& flags,
                     const std::function<std::string()>& make) const;
  std::vector<Signature> ask_for_declared_types(Target target, bool like_nvcc, size_t kernel_count);
  void add_declared_types(Image& image, const Target& target, bool like_nvcc);

  const nvrtc::Compiler& nv_;
  const Source source_;
  const BuildOptions options_;
  const ToolkitHeaders toolkit_;
  const std::optional<std::string> inputs_key_;  // none if the results cannot be cached
  std::unique_ptr<TempDir> standard_folder_;     // made on first use
  bool may_need_nvcc_way_ = true;
  std::map<std::string, Signature> declared_;  // by their symbols, demangled
};

}  // namespace shim::cuda
