// A program of CUDA's own kinds of code: CUDA C++, PTX, cubins and fatbins.
//
// Kernels' signatures are read from the PTX where there is some. For a cubin or a fatbin the driver is asked, and one
// older than CUDA 12.4 cannot answer.
#include "backends/cuda/program.hpp"

#include <algorithm>
#include <deque>
#include <iterator>
#include <optional>

#include "backends/cuda/compile.hpp"
#include "backends/cuda/kernel.hpp"
#include "backends/cuda/module.hpp"
#include "support/demangle.hpp"

namespace shim::cuda {
namespace {

// False for the globals that compilers and their libraries add: printf's strings, tables for sin, and tag objects.
bool is_user_global(const std::string& symbol) {
  return !symbol.starts_with('$') && !symbol.starts_with("__") && !contains(symbol, "4cuda3std") &&
         !contains(symbol, "6thrust");
}

class Program final : public backend::Program {
 public:
  Program(const Context& context, const backend::DeviceInfo& device, std::shared_ptr<const Code> code,
          BuildOptions options, std::optional<Source> source)
      : context_(context),
        cu_(context.cu),
        device_(device),
        code_(std::move(code)),
        options_(std::move(options)),
        source_(std::move(source)) {
    std::deque<Code> compiled;  // owns what `inputs` points to
    std::vector<const Code*> inputs{&prepare_input(*code_, compiled)};
    for (const auto& linked : options_.link) inputs.push_back(&prepare_input(*linked, compiled));
    module_.emplace(context, inputs);
    handle = reinterpret_cast<uint64_t>(module_->handle);
    log = trim(log + module_->log);
    if (!all_inputs_have_ptx_) ask_driver_for_signatures();
  }

  backend::Kernel& kernel(size_t index) override {
    const std::lock_guard lock(mutex_);
    return kernel_of(signatures[index]);
  }

  backend::Kernel* other_kernel(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    const std::string key = without_spaces(name);
    if (const Signature* signature = find_instantiated(key)) return &kernel_of(*signature);

    // A program that was built for this very name must not build another.
    const bool was_built_for_it = options_.instantiate == std::vector{name};
    if (source_ && contains(name, "<") && !was_built_for_it) return instantiate(name, key);

    const bool all_kernels_are_known = all_inputs_have_ptx_ || can_list_kernels();
    return all_kernels_are_known ? nullptr : find_unlisted(name);
  }

  Global global(const std::string& name) override {
    std::vector<std::string> names;
    std::string symbol = name;
    for (const std::string& candidate : globals_) {
      names.push_back(demangled_name(candidate));
      if (without_spaces(names.back()) == without_spaces(name)) symbol = candidate;
    }
    if (!cu_.cuModuleGetGlobal) context_.fail_for_missing(cu_.cuModuleGetGlobal);
    const ScopedContext scope(context_);
    CUdeviceptr address = 0;
    size_t size = 0;
    const CUresult status = cu_.cuModuleGetGlobal(&address, &size, module_->handle, symbol.c_str());
    if (status == CUDA_ERROR_NOT_FOUND) {
      fail(Status::not_found, "{} has no global {}{}", code_->name, string_literal(name),
           names.empty() ? "" : "; it has " + closest_names(name, names, 20));
    }
    if (status != CUDA_SUCCESS) throw error_of(cu_, status, cu_.cuModuleGetGlobal.symbol());
    Global found{std::make_unique<backend::Memory>(), size};
    found.memory->handle = address;
    return found;
  }

 private:
  // Returns code that the driver can load, and adds its kernels and globals to the program's. CUDA C++ is compiled, and
  // the result is stored in `kept`.
  const Code& prepare_input(const Code& code, std::deque<Code>& kept) {
    if (code.kind != CodeKind::cuda_cpp) {
      all_inputs_have_ptx_ &= code.kind == CodeKind::ptx;
      add_symbols_of(code.ptx);
      return code;
    }
    const bool is_main_input = &code == code_.get();
    Compiled compiled = is_main_input ? compile(context_, *source_, options_, options_.instantiate)
                                      : compile(context_, resolve_includes(code, options_), options_, {});
    log += compiled.log + '\n';
    template_symbols_.merge(compiled.symbols);
    add_symbols_of(compiled.ptx.ptx);
    if (compiled.cubin.empty()) return kept.emplace_back(std::move(compiled.ptx));
    return kept.emplace_back(Code{CodeKind::cubin, code.name, {}, std::move(compiled.cubin), {}});
  }

  void add_symbols_of(const ptx::Module& module) {
    signatures.insert(signatures.end(), module.signatures.begin(), module.signatures.end());
    std::copy_if(module.globals.begin(), module.globals.end(), std::back_inserter(globals_), is_user_global);
  }

  // Finds a template kernel that the build option `instantiate` listed. `key` is its name without spaces.
  const Signature* find_instantiated(const std::string& key) const {
    const auto found = template_symbols_.find(key);
    if (found == template_symbols_.end()) return nullptr;
    for (const Signature& signature : signatures) {
      if (signature.symbol == found->second) return &signature;
    }
    return nullptr;
  }

  // An old driver cannot list a cubin's kernels, but it still finds one by its symbol. The parameters stay unknown.
  backend::Kernel* find_unlisted(const std::string& symbol) {
    const ScopedContext scope(context_);
    CUfunction function = nullptr;
    if (cu_.cuModuleGetFunction(&function, module_->handle, symbol.c_str()) != CUDA_SUCCESS) return nullptr;
    const auto entry =
        unlisted_signatures_.try_emplace(symbol, Signature{symbol, demangled_name(symbol), false, {}, {}});
    return &kernel_of(entry.first->second);
  }

  bool can_list_kernels() const {
    return cu_.cuModuleGetFunctionCount && cu_.cuModuleEnumerateFunctions && cu_.cuFuncGetName;
  }

  // Adds the kernels that no PTX has described.
  void ask_driver_for_signatures() {
    if (!can_list_kernels()) return;
    const ScopedContext scope(context_);
    unsigned count = 0;
    context_.call(cu_.cuModuleGetFunctionCount, &count, module_->handle);
    std::vector<CUfunction> functions(count);
    if (count > 0) context_.call(cu_.cuModuleEnumerateFunctions, functions.data(), count, module_->handle);
    const auto count_from_ptx = std::ptrdiff_t(signatures.size());
    for (CUfunction function : functions) {
      const char* symbol = nullptr;
      context_.call(cu_.cuFuncGetName, &symbol, function);
      const auto has_symbol = [&](const Signature& signature) { return signature.symbol == symbol; };
      if (std::none_of(signatures.begin(), signatures.begin() + count_from_ptx, has_symbol)) {
        signatures.push_back(ask_driver_for_signature(symbol));
      }
    }
  }

  Signature ask_driver_for_signature(const char* symbol) const {
    Signature signature{symbol, demangled_name(symbol), bool(cu_.cuFuncGetParamInfo), {}, {}};
    // A function that has only been listed may not be loaded yet, so it is looked up again.
    CUfunction function = nullptr;
    context_.call(cu_.cuModuleGetFunction, &function, module_->handle, symbol);
    if (!signature.known) return signature;

    // No call gives the number of parameters, so this asks until it is past the last.
    while (true) {
      size_t offset = 0;
      size_t size = 0;
      const CUresult status = cu_.cuFuncGetParamInfo(function, signature.parameters.size(), &offset, &size);
      if (status == CUDA_ERROR_INVALID_VALUE) break;
      if (status != CUDA_SUCCESS) throw error_of(cu_, status, "cuFuncGetParamInfo");
      Parameter& parameter = signature.parameters.emplace_back();
      parameter.offset = offset;
      parameter.size = size;
      parameter.from_compiled_code = true;
    }
    return signature;
  }

  // Makes the kernel on first use. The caller holds the mutex.
  backend::Kernel& kernel_of(const Signature& signature) {
    return kernels_.try_emplace(&signature, context_, device_, module_->handle, signature, signature.symbol)
        .first->second;
  }

  // A template kernel that the first build left out comes from a second build of the source.
  backend::Kernel* instantiate(const std::string& name, const std::string& key) {
    if (!instantiations_.contains(key)) instantiations_.emplace(key, build_instantiation(name));
    Program& program = *instantiations_.at(key);
    return program.other_kernel(program.options_.instantiate.front());
  }

  std::unique_ptr<Program> build_instantiation(const std::string& name) const {
    if (!globals_.empty()) {
      fail(Status::not_found,
           "{} was built without {}, and a second build could not share its global {}: list the kernel in the build "
           "option `instantiate`",
           code_->name, string_literal(name), demangled_name(globals_.front()));
    }
    BuildOptions options = options_;
    options.instantiate = {name};
    try {
      return std::make_unique<Program>(context_, device_, code_, std::move(options), source_);
    } catch (const Error& error) {
      if (error.status != Status::build_failed) throw;
      throw Error(Status::not_found, format("there is no kernel {}: {}", string_literal(name), error.what()),
                  error.driver_code);
    }
  }

  const Context& context_;
  const Driver& cu_;
  const backend::DeviceInfo& device_;
  const std::shared_ptr<const Code> code_;
  const BuildOptions options_;
  const std::optional<Source> source_;  // kept, so that a second build sees the headers as they were
  std::optional<Module> module_;
  bool all_inputs_have_ptx_ = true;
  std::vector<std::string> globals_;
  std::map<std::string, std::string> template_symbols_;  // by their names without spaces

  std::mutex mutex_;  // guards the members below
  std::map<const Signature*, Kernel> kernels_;
  std::map<std::string, Signature> unlisted_signatures_;
  std::map<std::string, std::unique_ptr<Program>> instantiations_;
};

void require_runnable(const Context& context, const Code& code) {
  if (code.has_opencl_c()) fail(Status::unsupported, "{} is {}, which cannot be linked", code.name, name_of(code.kind));
  if (code.kind == CodeKind::cuda_cpp) require_compiler(context);
  if (code.ptx.from_nvidia_opencl) {
    fail(Status::unsupported,
         "{} was made by NVIDIA's OpenCL compiler, and would give wrong results under CUDA, which "
         "does not set its %envreg registers: load the OpenCL C itself",
         code.name);
  }
}

}  // namespace

std::unique_ptr<backend::Program> build_program(const Context& context, const backend::DeviceInfo& device,
                                                const std::shared_ptr<const Code>& code, const BuildOptions& options) {
  if (code->has_opencl_c()) return build_opencl_c(context, device, *code, options);
  require_runnable(context, *code);
  for (const auto& linked : options.link) require_runnable(context, *linked);
  std::optional<Source> source;
  if (code->is_source()) source.emplace(resolve_includes(*code, options));
  return std::make_unique<Program>(context, device, code, options, std::move(source));
}

}  // namespace shim::cuda
