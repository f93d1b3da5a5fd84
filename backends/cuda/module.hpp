// A loaded CUDA module, and what the driver can tell of its contents.
#pragma once

#include "backends/backend.hpp"
#include "backends/cuda/context.hpp"

namespace shim::cuda {

class Module {
 public:
  // Several inputs are linked. Fails with unsupported if the code is not for this GPU, and otherwise with build_failed.
  Module(const Context& context, const std::vector<const Code*>& inputs);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() { context_.destroy(context_.cu.cuModuleUnload, handle); }

  bool has_kernel(const std::string& symbol) const;
  // A driver older than CUDA 12.4 cannot.
  bool can_list_kernels() const;
  // Adds the kernels that are not among the signatures yet, if the driver can list them.
  void add_signatures(std::vector<Signature>& signatures) const;

  // `name` is a symbol, or the C++ name of one of `known_symbols`.
  std::optional<backend::Program::Global> find_global(const std::string& name,
                                                      const std::vector<std::string>& known_symbols) const;

  CUmodule handle = nullptr;
  std::string log;

 private:
  Signature signature_of(const char* symbol) const;

  const Context& context_;
  const Driver& cu_;
};

[[noreturn]] void fail_for_missing_global(const std::string& program, const std::string& name,
                                          const std::vector<std::string>& known_symbols);

}  // namespace shim::cuda
