#include "backends/cuda/program.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>

#include "backends/cuda/compile.hpp"
#include "backends/cuda/module.hpp"
#include "backends/cuda/queue.hpp"
#include "support/scratch.hpp"

namespace shim::cuda {
namespace {

constexpr uint64_t kWarpSize = 32;
constexpr uint64_t kUsualSharedMemory = 48 << 10;

class Kernel final : public backend::Kernel {
 public:
  Kernel(const Context& context, const backend::DeviceInfo& device, CUmodule module, const Signature& described)
      : context_(context), cu_(context.cu), device_(device) {
    signature = &described;
    const Current current(context);
    context.call(cu_.cuModuleGetFunction, &function_, module, described.symbol.c_str());
    handle = reinterpret_cast<uint64_t>(function_);
    max_local_items = read(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    local_multiple = kWarpSize;
    local_memory = read(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    private_memory = read(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    registers = int64_t(read(CU_FUNC_ATTRIBUTE_NUM_REGS));
  }

  void launch(backend::Queue& queue, const backend::Shape& shape, std::span<backend::Argument> arguments) override {
    Scratch<void*> pointers(arguments.size());
    for (size_t position = 0; position < arguments.size(); ++position) {
      backend::Argument& argument = arguments[position];
      if (argument.type == Type::buffer) {
        if (argument.memory != nullptr) argument.word += argument.memory->handle;
        argument.size = sizeof argument.word;
        argument.type = Type::u64;  // so that a second try does not add it again
      } else if (argument.type == Type::local || argument.type == Type::native) [[unlikely]] {
        fail(Status::unsupported,
             "CUDA cannot pass {} as an argument; for dynamic shared memory, declare an "
             "`extern __shared__` array and give shared_bytes",
             name_of(argument.type));
      }
      pointers[position] = const_cast<void*>(argument.data());
    }
    if (local_memory + shape.shared_bytes > kUsualSharedMemory) [[unlikely]] {
      allow_all_shared_memory();
    }
    if (signature->known) [[likely]] {
      enqueue(queue, shape, pointers.data(), nullptr);
    } else {
      enqueue_packed(queue, shape, arguments);
    }
  }

 private:
  uint64_t read(int attribute) const {
    int value = 0;
    context_.call(cu_.cuFuncGetAttribute, &value, attribute, function_);
    return uint64_t(value);
  }

  [[gnu::noinline]] void allow_all_shared_memory() {
    if (all_shared_allowed_) return;
    const Current current(context_);
    context_.call(cu_.cuFuncSetAttribute, function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  int(device_.local_memory - local_memory));
    all_shared_allowed_ = true;
  }

  [[gnu::always_inline]] CUresult call_driver(backend::Queue& queue, const backend::Shape& shape, void** pointers,
                                              void** extra) const {
    return cu_.cuLaunchKernel(function_, unsigned(shape.groups[0]), unsigned(shape.groups[1]),
                              unsigned(shape.groups[2]), unsigned(shape.local[0]), unsigned(shape.local[1]),
                              unsigned(shape.local[2]), unsigned(shape.shared_bytes), stream_of(queue), pointers,
                              extra);
  }

  [[gnu::always_inline]] void enqueue(backend::Queue& queue, const backend::Shape& shape, void** pointers,
                                      void** extra) const {
    if (queue.handle > kPerThreadStream && context_.launches_from_any_context.load(std::memory_order_relaxed))
        [[likely]] {
      const CUresult status = call_driver(queue, shape, pointers, extra);
      if (status == CUDA_SUCCESS) [[likely]] {
        return;
      }
      if (status != CUDA_ERROR_INVALID_CONTEXT && status != CUDA_ERROR_INVALID_HANDLE) refuse(status);
      context_.launches_from_any_context = false;  // cuda.h does not promise it
    }
    enqueue_in_context(queue, shape, pointers, extra);
  }

  [[gnu::noinline]] void enqueue_in_context(backend::Queue& queue, const backend::Shape& shape, void** pointers,
                                            void** extra) const {
    const Current current(context_);
    if (const CUresult status = call_driver(queue, shape, pointers, extra)) refuse(status);
  }

  [[noreturn, gnu::cold]] void refuse(CUresult status) const { throw error_of(cu_, status, "cuLaunchKernel"); }

  // Given pointers, the driver would read as many as the kernel has parameters. Given one block, it knows its size.
  [[gnu::cold]] void enqueue_packed(backend::Queue& queue, const backend::Shape& shape,
                                    std::span<backend::Argument> arguments) const {
    std::string block;
    for (const backend::Argument& argument : arguments) {
      if (argument.type == Type::bytes && arguments.size() > 1) {
        fail(Status::unsupported,
             "the driver (CUDA {}) cannot say where this kernel's struct parameters lie: load it "
             "as PTX, or update the driver to 12.4",
             version_text(cu_.version));
      }
      block.resize(round_up(block.size(), argument.size));
      block.append(static_cast<const char*>(argument.data()), argument.size);
    }
    size_t size = block.size();
    std::array<void*, 5> extra{reinterpret_cast<void*>(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), block.data(),
                               reinterpret_cast<void*>(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT), &size,
                               reinterpret_cast<void*>(CU_LAUNCH_PARAM_END_AS_INT)};
    enqueue(queue, shape, nullptr, size > 0 ? extra.data() : nullptr);
  }

  const Context& context_;
  const Driver& cu_;
  const backend::DeviceInfo& device_;
  CUfunction function_ = nullptr;
  std::atomic<bool> all_shared_allowed_{false};
};

// Leaves out what compilers and their libraries add: printf's strings, tables for sin, and tag objects.
bool is_users_global(const std::string& symbol) {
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
    std::deque<Code> compiled;
    std::vector<const Code*> inputs{&prepare(*code_, compiled)};
    for (const auto& more : options_.link) inputs.push_back(&prepare(*more, compiled));
    module_.emplace(context, inputs);
    handle = reinterpret_cast<uint64_t>(module_->handle);
    log = trim(log + module_->log);
    if (!all_described_) ask_driver_for_signatures();
  }

  backend::Kernel& kernel(size_t index) override {
    const std::lock_guard lock(mutex_);
    return kernel_of(signatures[index]);
  }

  backend::Kernel* other_kernel(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    const std::string key = without_spaces(name);
    if (const auto asked = symbols_.find(key); asked != symbols_.end()) {
      for (const Signature& signature : signatures) {
        if (signature.symbol == asked->second) return &kernel_of(signature);
      }
    }
    if (source_ && options_.instantiate != std::vector{name} && contains(name, "<")) return instantiate(name, key);
    if (all_described_ || can_list_kernels()) return nullptr;

    // An old driver cannot list a cubin's kernels, but still finds one by its symbol.
    const Current current(context_);
    CUfunction function = nullptr;
    if (cu_.cuModuleGetFunction(&function, module_->handle, name.c_str()) != CUDA_SUCCESS) return nullptr;
    return &kernel_of(unlisted_.try_emplace(name, Signature{name, cxx_name(name), false, {}, {}}).first->second);
  }

  Global global(const std::string& name) override {
    std::vector<std::string> names;
    std::string symbol = name;
    for (const std::string& candidate : globals_) {
      names.push_back(cxx_name(candidate));
      if (without_spaces(names.back()) == without_spaces(name)) symbol = candidate;
    }
    if (!cu_.cuModuleGetGlobal) context_.fail_for_lack_of(cu_.cuModuleGetGlobal);
    const Current current(context_);
    CUdeviceptr address = 0;
    size_t size = 0;
    const CUresult status = cu_.cuModuleGetGlobal(&address, &size, module_->handle, symbol.c_str());
    if (status == CUDA_ERROR_NOT_FOUND) {
      fail(Status::not_found, "{} has no global {}{}", code_->name, literal(name),
           names.empty() ? "" : "; it has " + nearest(name, names, 20));
    }
    if (status != CUDA_SUCCESS) throw error_of(cu_, status, cu_.cuModuleGetGlobal.symbol());
    Global found{std::make_unique<backend::Memory>(), size};
    found.memory->handle = address;
    return found;
  }

 private:
  // Returns the input as something that the driver loads, and notes what its text says.
  const Code& prepare(const Code& code, std::deque<Code>& kept) {
    if (code.kind != CodeKind::cuda_cpp) {
      all_described_ &= code.kind == CodeKind::ptx;
      note(code.ptx);
      return code;
    }
    const bool main = &code == code_.get();
    Compiled compiled = main ? compile(context_, *source_, options_, options_.instantiate)
                             : compile(context_, gather(code, options_), options_, {});
    log += compiled.log + '\n';
    symbols_.merge(compiled.symbols);
    note(compiled.ptx.ptx);
    if (compiled.cubin.empty()) return kept.emplace_back(std::move(compiled.ptx));
    return kept.emplace_back(Code{CodeKind::cubin, code.name, {}, std::move(compiled.cubin), {}});
  }

  void note(const ptx::Module& module) {
    signatures.insert(signatures.end(), module.signatures.begin(), module.signatures.end());
    std::copy_if(module.globals.begin(), module.globals.end(), std::back_inserter(globals_), is_users_global);
  }

  bool can_list_kernels() const {
    return cu_.cuModuleGetFunctionCount && cu_.cuModuleEnumerateFunctions && cu_.cuFuncGetName;
  }

  void ask_driver_for_signatures() {
    if (!can_list_kernels()) return;
    const Current current(context_);
    unsigned count = 0;
    context_.call(cu_.cuModuleGetFunctionCount, &count, module_->handle);
    std::vector<CUfunction> functions(count);
    if (count > 0) context_.call(cu_.cuModuleEnumerateFunctions, functions.data(), count, module_->handle);
    const auto from_text = std::ptrdiff_t(signatures.size());
    for (CUfunction function : functions) {
      const char* symbol = nullptr;
      context_.call(cu_.cuFuncGetName, &symbol, function);
      if (std::none_of(signatures.begin(), signatures.begin() + from_text,
                       [&](const Signature& signature) { return signature.symbol == symbol; })) {
        signatures.push_back(ask_driver_for_signature(symbol));
      }
    }
  }

  Signature ask_driver_for_signature(const char* symbol) const {
    Signature signature{symbol, cxx_name(symbol), bool(cu_.cuFuncGetParamInfo), {}, {}};
    CUfunction function = nullptr;  // one that was only listed may not be loaded yet
    context_.call(cu_.cuModuleGetFunction, &function, module_->handle, symbol);
    while (signature.known) {
      size_t offset = 0, size = 0;
      const CUresult status = cu_.cuFuncGetParamInfo(function, signature.parameters.size(), &offset, &size);
      if (status == CUDA_ERROR_INVALID_VALUE) break;  // past the last; no call gives the count
      if (status != CUDA_SUCCESS) throw error_of(cu_, status, "cuFuncGetParamInfo");
      Parameter& parameter = signature.parameters.emplace_back();
      parameter.offset = offset;
      parameter.size = size;
      parameter.machine = true;
    }
    return signature;
  }

  backend::Kernel& kernel_of(const Signature& signature) {
    return kernels_.try_emplace(&signature, context_, device_, module_->handle, signature).first->second;
  }

  backend::Kernel* instantiate(const std::string& name, const std::string& key) {
    if (!instances_.contains(key)) {
      if (!globals_.empty()) {
        fail(Status::not_found,
             "{} was built without {}, and a second build could not share its global {}: list the kernel in the build "
             "option `instantiate`",
             code_->name, literal(name), cxx_name(globals_.front()));
      }
      BuildOptions options = options_;
      options.instantiate = {name};
      try {
        instances_.emplace(key, std::make_unique<Program>(context_, device_, code_, std::move(options), source_));
      } catch (const Error& error) {
        if (error.status != Status::build_failed) throw;
        throw Error(Status::not_found, sprint("there is no kernel {}: {}", literal(name), error.what()),
                    error.driver_code);
      }
    }
    Program& instance = *instances_.at(key);
    return instance.other_kernel(instance.options_.instantiate.front());
  }

  const Context& context_;
  const Driver& cu_;
  const backend::DeviceInfo& device_;
  const std::shared_ptr<const Code> code_;
  const BuildOptions options_;
  const std::optional<Source> source_;  // kept, so that a later template sees the headers as they were
  std::optional<Module> module_;
  bool all_described_ = true;
  std::vector<std::string> globals_;
  std::map<std::string, std::string> symbols_;

  std::mutex mutex_;
  std::map<const Signature*, Kernel> kernels_;
  std::map<std::string, Signature> unlisted_;
  std::map<std::string, std::unique_ptr<Program>> instances_;
};

void require_runnable(const Context& context, const Code& code) {
  if (code.kind == CodeKind::opencl_c) fail(Status::unsupported, "{} is OpenCL C, which CUDA cannot run", code.name);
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
  require_runnable(context, *code);
  for (const auto& more : options.link) require_runnable(context, *more);
  return std::make_unique<Program>(context, device, code, options,
                                   code->is_source() ? std::optional(gather(*code, options)) : std::nullopt);
}

}  // namespace shim::cuda
