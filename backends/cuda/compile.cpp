#include "backends/cuda/compile.hpp"

#include <algorithm>

#include "backends/cuda/backend.hpp"
#include "loader/nvrtc.hpp"

namespace shim::cuda {
namespace {

using namespace nvrtc;

// The first version known to take --modify-stack-limit.
constexpr int kKeepsStackLimit = 12090;

template <class Function, class... Arguments>
void call_nvrtc(const Function& function, Arguments... arguments) {
  if (const nvrtcResult status = function(arguments...); status != NVRTC_SUCCESS) {
    throw Error(status == NVRTC_ERROR_OUT_OF_MEMORY ? Status::out_of_memory : Status::driver_error,
                sprint("{} gave {} ({})", function.symbol(), nvrtc::status_name(status), status), status);
  }
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers(texts.size());
  std::transform(texts.begin(), texts.end(), pointers.begin(), [](const std::string& text) { return text.c_str(); });
  return pointers;
}

class Compilation {
 public:
  Compilation(const Compiler& nv, const Source& source) : nv_(nv) {
    std::vector<const char*> texts, names;
    for (const auto& header : source.headers) {
      texts.push_back(header.text.c_str());
      names.push_back(header.name.c_str());
    }
    call_nvrtc(nv.nvrtcCreateProgram, &program, source.text.c_str(), "program.cu", int(texts.size()), texts.data(),
               names.data());
  }
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;
  ~Compilation() { nv_.nvrtcDestroyProgram(&program); }

  template <class Size, class Get>
  std::string output(const Size& size_function, const Get& get) const {
    size_t size = 0;
    call_nvrtc(size_function, program, &size);
    std::string bytes(size, '\0');
    if (size > 0) call_nvrtc(get, program, bytes.data());
    return bytes;
  }

  nvrtcProgram program = nullptr;

 private:
  const Compiler& nv_;
};

std::vector<std::string> flags_for(const Compiler& nv, const std::string& target, const Source& source,
                                   const BuildOptions& options) {
  std::vector<std::string> flags = options.cuda_flags;
  const bool target_given = std::any_of(flags.begin(), flags.end(), [](const std::string& flag) {
    return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
  });
  if (!target_given) flags.push_back("--gpu-architecture=" + target);
  if (options.math == Math::strict) flags.emplace_back("--fmad=false");
  if (options.math == Math::fast) flags.emplace_back("--use_fast_math");
  if (!options.link.empty()) flags.emplace_back("--relocatable-device-code=true");
  if (nv.version >= kKeepsStackLimit) flags.emplace_back("--modify-stack-limit=false");
  for (const Path& folder : source.folders) flags.push_back("--include-path=" + text_of(folder));
  // The toolkit's own headers, such as cuda_fp16.h, are beside its libraries.
  const Path toolkit = path_of(nv.folder).parent_path() / "include";
  if (is_file(toolkit / "cuda_fp16.h") && toolkit != "/usr/include") {
    flags.push_back("--include-path=" + text_of(toolkit));
    flags.push_back("--include-path=" + text_of(toolkit / "cccl"));
  }
  return flags;
}

}  // namespace

const loader::Report& compiler_report(bool with_driver) { return compiler(with_driver ? driver().version : 0).report; }

void require_compiler(const Context& context) {
  const Compiler& nv = compiler(context.cu.version);
  if (!nv.report.ok()) fail(Status::unsupported, "CUDA C++ needs NVRTC: {}", nv.report.reason);
  if (context.architecture < nv.architectures.front()) {
    fail(Status::unsupported,
         "NVRTC {} compiles for sm_{} and later, and this card is sm_{}: name an older NVRTC in GPUSHIM_NVRTC_LIBRARY",
         nv.report.version, nv.architectures.front(), context.architecture);
  }
}

Compiled compile(const Context& context, const Source& source, const BuildOptions& options,
                 const std::vector<std::string>& names) {
  const Compiler& nv = compiler(context.cu.version);
  // NVRTC's PTX is always of its own version, which an older driver refuses. A cubin loads within one major version.
  const int architecture =
      *std::prev(std::upper_bound(nv.architectures.begin(), nv.architectures.end(), context.architecture));
  const bool cubin = architecture == context.architecture && nv.version / 1000 <= context.cu.version / 1000;
  const auto flags = flags_for(nv, sprint("{}_{}", cubin ? "sm" : "compute", architecture), source, options);

  const Compilation compilation(nv, source);
  for (const std::string& name : names) call_nvrtc(nv.nvrtcAddNameExpression, compilation.program, name.c_str());
  const nvrtcResult status = nv.nvrtcCompileProgram(compilation.program, int(flags.size()), pointers_to(flags).data());
  Compiled compiled;
  compiled.log = trim(compilation.output(nv.nvrtcGetProgramLogSize, nv.nvrtcGetProgramLog));
  if (status != NVRTC_SUCCESS) {
    throw Error(Status::build_failed,
                sprint("{} did not compile ({}):\n{}", source.name, nvrtc::status_name(status), compiled.log), status);
  }
  compiled.ptx = Code::from_bytes(compilation.output(nv.nvrtcGetPTXSize, nv.nvrtcGetPTX), source.name, CodeKind::ptx);
  if (cubin) compiled.cubin = compilation.output(nv.nvrtcGetCUBINSize, nv.nvrtcGetCUBIN);
  for (const std::string& name : names) {
    const char* symbol = nullptr;
    call_nvrtc(nv.nvrtcGetLoweredName, compilation.program, name.c_str(), &symbol);
    compiled.symbols[without_spaces(name)] = symbol;
  }
  return compiled;
}

}  // namespace shim::cuda
