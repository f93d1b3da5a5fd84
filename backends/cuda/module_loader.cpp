// Loads and links code with the driver's JIT compiler, and explains its failures.
#include "backends/cuda/module_loader.hpp"

#include <array>

namespace shim::cuda {
namespace {

// The newest version of PTX that a driver reads, such as "8.4" for CUDA 12.4.
std::string max_ptx_version(int driver_version) {
  const int major = driver_version / 1000;
  const int minor = driver_version % 1000 / 10;
  if (major == 12) return format("8.{}", minor <= 5 ? minor : minor - 1);  // 12.6 brought no new version
  if (major == 10) return format("6.{}", minor + 3);
  if (major == 9) return format("6.{}", minor);
  return major < 9 ? "5.0" : format("{}.{}", major - 4, minor);
}

// Turns a version such as "8.4" into a number that can be compared.
uint64_t ptx_version_number(std::string_view version) {
  const auto parts = split(version, '.');
  return parse_unsigned(parts.front()).value_or(0) * 100 + parse_unsigned(parts.back()).value_or(0);
}

int jit_input_type(CodeKind kind) {
  switch (kind) {
    case CodeKind::ptx: return CU_JIT_INPUT_PTX;
    case CodeKind::cubin: return CU_JIT_INPUT_CUBIN;
    default: return CU_JIT_INPUT_FATBINARY;
  }
}

// A fatbin is compressed and cannot be searched, so it is assumed to print.
bool may_call_printf(const Code& code) { return code.kind == CodeKind::fatbin || contains(code.bytes, "vprintf"); }

// Loads one module, and holds the buffers that the JIT compiler writes its logs to.
//
// PTX that is too new for the driver is downgraded: its .version line is changed to the driver's own. Most PTX uses
// nothing of the version that it claims, and the driver still refuses any instruction that it lacks.
class ModuleLoader {
 public:
  explicit ModuleLoader(const Context& context) : context_(context), cu_(context.cu) {}

  CUmodule load(const Code& code) {
    CUmodule module = nullptr;
    CUresult status = load_image(module, code.bytes.c_str());
    const bool downgraded = status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION && code.kind == CodeKind::ptx;
    if (downgraded) status = load_image(module, downgrade(code).c_str());
    if (status != CUDA_SUCCESS) fail_to_load(code, status, "cuModuleLoadDataEx", downgraded);
    return module;
  }

  CUmodule link(const std::vector<const Code*>& inputs) {
    if (!cu_.cuLinkAddData) context_.fail_for_missing(cu_.cuLinkAddData);
    if (!cu_.cuLinkComplete) context_.fail_for_missing(cu_.cuLinkComplete);
    if (!cu_.cuLinkDestroy) context_.fail_for_missing(cu_.cuLinkDestroy);
    CUlinkState linker = nullptr;
    reset_logs();
    context_.call(cu_.cuLinkCreate, unsigned(options_.size()), options_.data(), option_values_.data(), &linker);
    const auto destroy = [&](CUlinkState finished) { cu_.cuLinkDestroy(finished); };
    const std::unique_ptr<CUlinkState_st, decltype(destroy)> owner(linker, destroy);

    std::vector<std::string> names;
    for (const Code* code : inputs) {
      names.push_back(code->name);
      add_input(linker, *code);
    }

    const Code linked{CodeKind::cubin, "the link of " + join(names, ", "), {}, {}, {}};  // only for messages
    void* image = nullptr;
    size_t size = 0;
    CUresult status = cu_.cuLinkComplete(linker, &image, &size);
    if (status != CUDA_SUCCESS) fail_to_load(linked, status, "cuLinkComplete", false);
    CUmodule module = nullptr;
    status = cu_.cuModuleLoadDataEx(&module, image, 0, nullptr, nullptr);
    if (status != CUDA_SUCCESS) fail_to_load(linked, status, "cuModuleLoadDataEx", false);
    return module;
  }

  // Both logs, with `name` in place of the words that the driver uses for any PTX.
  std::string log(const std::string& name) const {
    constexpr std::string_view kDriversName = "application ptx input";
    std::string text(trim(format("{}\n{}", error_log_.c_str(), info_log_.c_str())));
    size_t position = text.find(kDriversName);
    while (position != std::string::npos) {
      text.replace(position, kDriversName.size(), name);
      position = text.find(kDriversName, position + name.size());
    }
    return text;
  }

 private:
  // Needed before each call, because the driver overwrites the sizes with how much it used.
  void reset_logs() {
    info_log_.assign(kLogSize + 1, '\0');
    error_log_.assign(kLogSize + 1, '\0');
    auto* size = reinterpret_cast<void*>(kLogSize);
    option_values_ = {info_log_.data(), size, error_log_.data(), size};
  }

  CUresult load_image(CUmodule& module, const void* image) {
    reset_logs();
    return cu_.cuModuleLoadDataEx(&module, image, unsigned(options_.size()), options_.data(), option_values_.data());
  }

  // A linker that has refused an input cannot be trusted with it again. So, unlike load(), this downgrades beforehand.
  void add_input(CUlinkState linker, const Code& code) const {
    const bool is_ptx = code.kind == CodeKind::ptx;
    const bool downgraded = is_ptx && is_too_new(code);
    std::string bytes = downgraded ? downgrade(code) : code.bytes;
    const size_t size = is_ptx ? bytes.size() + 1 : bytes.size();  // PTX includes its terminating null
    const CUresult status = cu_.cuLinkAddData(linker, jit_input_type(code.kind), bytes.data(), size, code.name.c_str(),
                                              0, nullptr, nullptr);
    if (status != CUDA_SUCCESS) fail_to_load(code, status, "cuLinkAddData", downgraded);
  }

  bool is_too_new(const Code& code) const {
    return ptx_version_number(code.ptx.version) > ptx_version_number(max_ptx_version(cu_.version));
  }

  std::string downgrade(const Code& code) const {
    return std::string(code.bytes).replace(code.ptx.version_at, code.ptx.version.size(), max_ptx_version(cu_.version));
  }

  // Throws unsupported if another GPU or driver might load the code, and build_failed if the code itself is at fault.
  [[noreturn]] void fail_to_load(const Code& code, CUresult status, const char* call, bool downgraded) const {
    const Error error = error_of(cu_, status, call);
    if (error.status != Status::driver_error) throw Error(error);
    const ptx::Module& ptx = code.ptx;
    // PTX for a target such as sm_90a runs on that architecture alone.
    const bool is_for_one_other_architecture = ptx.target.ends_with('a') && ptx.architecture != context_.architecture;
    Status kind = Status::unsupported;
    std::string cause;
    if (ptx.architecture > context_.architecture || is_for_one_other_architecture) {
      cause = format("is for {}, and this card is sm_{}: compile it for that", ptx.target, context_.architecture);
    } else if (status == CUDA_ERROR_NO_BINARY_FOR_GPU ||
               (status == CUDA_ERROR_INVALID_SOURCE && code.kind != CodeKind::ptx)) {
      cause =
          format("has no image for this card, which is sm_{}: compile it for that, or to PTX", context_.architecture);
    } else if (status == CUDA_ERROR_JIT_COMPILER_NOT_FOUND || status == CUDA_ERROR_JIT_COMPILATION_DISABLED) {
      cause = "needs the driver's PTX compiler, which is missing (libnvidia-ptxjitcompiler) or switched off";
    } else if (downgraded || status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
      cause = format(
          "is PTX {}, and did not load as PTX {}, the newest that this driver (CUDA {}) reads: update the "
          "driver, or use an older compiler",
          ptx.version.empty() ? "of a later version" : ptx.version, max_ptx_version(cu_.version),
          version_text(cu_.version));
    } else {
      kind = Status::build_failed;
      cause = "did not load";
    }
    throw Error(kind, std::string(trim(format("{} {}; {}\n{}", code.name, cause, error.what(), log(code.name)))),
                status);
  }

  static constexpr size_t kLogSize = size_t{1} << 16;
  const Context& context_;
  const Driver& cu_;
  std::string info_log_;
  std::string error_log_;
  std::array<int, 4> options_{CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER,
                              CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 4> option_values_{};
};

}  // namespace

CUmodule load_module(const Context& context, const std::vector<const Code*>& inputs, std::string& log) {
  ModuleLoader module_loader(context);
  CUmodule module = inputs.size() == 1 ? module_loader.load(*inputs.front()) : module_loader.link(inputs);
  log = module_loader.log(inputs.front()->name);
  for (const Code* code : inputs) {
    if (may_call_printf(*code)) context.may_print = true;
  }
  return module;
}

}  // namespace shim::cuda
