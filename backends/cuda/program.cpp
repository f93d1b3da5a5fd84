// A program of CUDA's own kinds of code: CUDA C++, PTX, cubins and fatbins.
//
// Kernels' signatures come from the compiler or from the PTX. For a cubin or a fatbin the driver is asked, and one
// older than CUDA 12.4 cannot answer.
#include "backends/cuda/program.hpp"

#include <deque>
#include <optional>

#include "backends/cuda/compiler/compile.hpp"
#include "backends/cuda/kernel.hpp"
#include "backends/cuda/module.hpp"
#include "support/demangle.hpp"

namespace shim::cuda {
namespace {

class Program final : public backend::Program {
 public:
  Program(const Context& context, const backend::DeviceInfo& device, std::shared_ptr<const Code> code,
          BuildOptions options, std::optional<Source> source)
      : context_(context),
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
    if (!all_inputs_have_ptx_) module_->add_signatures(signatures);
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

    const bool all_kernels_are_known = all_inputs_have_ptx_ || module_->can_list_kernels();
    return all_kernels_are_known ? nullptr : find_unlisted(name);
  }

  Global global(const std::string& name) override {
    std::optional<Global> found = module_->find_global(name, globals_);
    if (!found) fail_for_missing_global(code_->name, name, globals_);
    return std::move(*found);
  }

 private:
  // Returns code that the driver can load, and adds its kernels and globals to the program's. CUDA C++ is compiled, and
  // the result is stored in `kept`.
  const Code& prepare_input(const Code& code, std::deque<Code>& kept) {
    if (code.kind != CodeKind::cuda_cpp) {
      all_inputs_have_ptx_ &= code.kind == CodeKind::ptx;
      add_symbols(code.ptx.signatures, user_globals(code.ptx.globals));
      return code;
    }
    const bool is_main_input = &code == code_.get();
    BuildOptions options = options_;
    if (!is_main_input) options.instantiate.clear();
    const Image image =
        compile_for_device(context_, is_main_input ? *source_ : resolve_includes(code, options), options);
    log += image.log + '\n';
    if (is_main_input) instances_ = image.instances;
    add_symbols(image.signatures, image.globals);
    return kept.emplace_back(image.code());
  }

  void add_symbols(const std::vector<Signature>& kernels, const std::vector<std::string>& globals) {
    signatures.insert(signatures.end(), kernels.begin(), kernels.end());
    globals_.insert(globals_.end(), globals.begin(), globals.end());
  }

  // Finds a template kernel that the build option `instantiate` listed. `key` is its name without spaces.
  const Signature* find_instantiated(const std::string& key) const {
    for (const Instance& instance : instances_) {
      if (instance.expression == key) return find_by_symbol(signatures, instance.symbol);
    }
    return nullptr;
  }

  // An old driver cannot list a cubin's kernels, but it still finds one by its symbol. The parameters stay unknown.
  backend::Kernel* find_unlisted(const std::string& symbol) {
    if (!module_->has_kernel(symbol)) return nullptr;
    const auto entry =
        unlisted_signatures_.try_emplace(symbol, Signature{symbol, demangled_name(symbol), false, {}, {}});
    return &kernel_of(entry.first->second);
  }

  // Makes the kernel on first use. The caller holds the mutex.
  backend::Kernel& kernel_of(const Signature& signature) {
    const KernelCode kernel_code{module_->handle, signature.symbol, code_->kind};
    return kernels_.try_emplace(&signature, context_, device_, kernel_code, signature).first->second;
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
  const backend::DeviceInfo& device_;
  const std::shared_ptr<const Code> code_;
  const BuildOptions options_;
  const std::optional<Source> source_;  // kept, so that a second build sees the headers as they were
  std::optional<Module> module_;
  bool all_inputs_have_ptx_ = true;
  std::vector<std::string> globals_;
  std::vector<Instance> instances_;

  std::mutex mutex_;  // guards the members below
  std::map<const Signature*, Kernel> kernels_;
  std::map<std::string, Signature> unlisted_signatures_;
  std::map<std::string, std::unique_ptr<Program>> instantiations_;
};

void require_linkable(const Code& code) {
  if (code.kind == CodeKind::opencl_c || code.kind == CodeKind::bundle) {
    fail(Status::unsupported, "{} is {}, which cannot be linked", code.name, name_of(code.kind));
  }
  refuse_opencl_ptx(code);
}

}  // namespace

std::unique_ptr<backend::Program> build_program(const Context& context, const backend::DeviceInfo& device,
                                                const std::shared_ptr<const Code>& code, const BuildOptions& options) {
  if (code->kind == CodeKind::bundle) return build_bundle(context, device, code, options);
  if (code->kind == CodeKind::opencl_c) return build_opencl_c(context, device, *code, options);
  refuse_opencl_ptx(*code);
  for (const auto& linked : options.link) require_linkable(*linked);
  std::optional<Source> source;
  if (code->is_source()) source.emplace(resolve_includes(*code, options));
  return std::make_unique<Program>(context, device, code, options, std::move(source));
}

}  // namespace shim::cuda
