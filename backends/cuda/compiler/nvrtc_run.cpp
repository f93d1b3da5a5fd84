#include "backends/cuda/compiler/nvrtc_run.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace shim::cuda {
namespace {

using namespace nvrtc;

template <class Function, class... Arguments>
void call_nvrtc(const Function& function, Arguments... arguments) {
  if (const nvrtcResult status = function(arguments...); status != NVRTC_SUCCESS) {
    throw Error(status == NVRTC_ERROR_OUT_OF_MEMORY ? Status::out_of_memory : Status::driver_error,
                format("{} gave {} ({})", function.symbol(), nvrtc::status_name(status), status), status);
  }
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers(texts.size());
  std::transform(texts.begin(), texts.end(), pointers.begin(), [](const std::string& text) { return text.c_str(); });
  return pointers;
}

// Owns an nvrtcProgram.
class Compilation {
 public:
  Compilation(const Compiler& nv, const Source& source) : nv_(nv) {
    std::vector<const char*> texts;
    std::vector<const char*> names;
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

  // Reads the log, the PTX or the cubin, through NVRTC's pair of functions for it.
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

}  // namespace

NvrtcOutput run_nvrtc(const Compiler& nv, const Source& source, const std::vector<std::string>& flags,
                      const std::vector<std::string>& names) {
  const Compilation compilation(nv, source);
  for (const std::string& name : names) call_nvrtc(nv.nvrtcAddNameExpression, compilation.program, name.c_str());
  NvrtcOutput output;
  output.status = nv.nvrtcCompileProgram(compilation.program, int(flags.size()), pointers_to(flags).data());
  output.log = trim(compilation.output(nv.nvrtcGetProgramLogSize, nv.nvrtcGetProgramLog));
  if (output.status != NVRTC_SUCCESS) return output;
  output.ptx = compilation.output(nv.nvrtcGetPTXSize, nv.nvrtcGetPTX);
  output.cubin = compilation.output(nv.nvrtcGetCUBINSize, nv.nvrtcGetCUBIN);
  for (const std::string& name : names) {
    const char* symbol = nullptr;
    call_nvrtc(nv.nvrtcGetLoweredName, compilation.program, name.c_str(), &symbol);
    output.symbols.emplace_back(symbol);
  }
  return output;
}

}  // namespace shim::cuda
