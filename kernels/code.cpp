#include "kernels/code.hpp"

#include "kernels/bundle/bundle.hpp"
#include "kernels/cuda/binary.hpp"
#include "kernels/source/encoding.hpp"
#include "kernels/source/tokenizer.hpp"
#include "support/enum_set.hpp"
#include "support/error.hpp"

namespace shim {
namespace {

constexpr EnumSet<CodeKind> kCodeKinds{CodeKind::detect,   CodeKind::ptx,      CodeKind::cubin, CodeKind::fatbin,
                                       CodeKind::opencl_c, CodeKind::cuda_cpp, CodeKind::bundle};

// What the tokens of a source say about its language.
struct LanguageHints {
  bool has_opencl_kernel = false;
  bool has_cuda_kernel = false;
  bool has_opencl_names = false;
  bool has_cuda_names = false;
};

LanguageHints language_hints(std::string_view text) {
  LanguageHints hints;
  Tokenizer tokens(text, Tokenizer::Language::c);
  std::string_view previous;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    // `kernel` alone is a common name in CUDA C++, so it counts only where it starts a declaration.
    hints.has_opencl_kernel |=
        token == "__kernel" || (previous == "kernel" && (token == "void" || token == "__attribute__"));
    hints.has_cuda_kernel |= token == "__global__";
    hints.has_opencl_names |=
        token == "get_global_id" || token == "get_local_id" || token == "__global" || token == "OPENCL";
    hints.has_cuda_names |= token == "threadIdx" || token == "__device__" || token == "__constant__";
    previous = token;
  }
  return hints;
}

// The keyword that declares a kernel decides. Failing that, the file's extension does, and then the names that only one
// of the languages has.
CodeKind detect_language(const Code& code) {
  const LanguageHints hints = language_hints(code.bytes);
  if (hints.has_opencl_kernel != hints.has_cuda_kernel) {
    return hints.has_opencl_kernel ? CodeKind::opencl_c : CodeKind::cuda_cpp;
  }
  const std::string name = lower(code.name);
  if (name.ends_with(".cl") || name.ends_with(".ocl")) return CodeKind::opencl_c;
  if (name.ends_with(".cu") || name.ends_with(".cuh")) return CodeKind::cuda_cpp;
  if (hints.has_opencl_kernel) {
    fail(Status::invalid_code,
         "{} has the keywords of both OpenCL C and CUDA C++: state its kind, or name it .cl or .cu", code.name);
  }
  if (hints.has_opencl_names == hints.has_cuda_names) {
    fail(Status::invalid_code,
         "{} is not code that gpushim recognises: it does not start with .version as PTX does, and has no "
         "`kernel void` or `__global__`; if a macro or a header hides those, state its kind",
         code.name);
  }
  return hints.has_opencl_names ? CodeKind::opencl_c : CodeKind::cuda_cpp;
}

// For code that is not binary, and so must be PTX or source.
void identify_text(Code& code) {
  normalize_text(code.bytes, code.name);
  if (trim(code.bytes).empty()) fail(Status::invalid_code, "{} is empty", code.name);
  if (ptx::is_ptx(code.bytes)) {
    code.kind = CodeKind::ptx;
    ptx::make_ascii(code.bytes);
    code.ptx = ptx::parse(code.bytes);
  } else if (code.kind == CodeKind::detect) {
    code.kind = detect_language(code);
  } else if (!code.is_source()) {
    fail(Status::invalid_code, "{0} was given as {1}, but does not start like {1}", code.name, name_of(code.kind));
  }
}

// Sets the kind from the bytes, and checks them as far as is possible without a driver.
Code identify(Code code) {
  const CodeKind stated = code.kind;
  if (!kCodeKinds.contains(stated)) fail(Status::invalid_argument, "{} is not a valid kind of code", int(stated));
  if (cuda::has_elf_magic(code.bytes)) {
    code.kind = CodeKind::cubin;
    cuda::check_cubin(code.bytes, code.name);
  } else if (cuda::has_fatbin_magic(code.bytes)) {
    code.kind = CodeKind::fatbin;
    cuda::check_fatbin(code.bytes, code.name);
  } else if (Bundle::is_bundle(code.bytes)) {
    code.kind = CodeKind::bundle;
    code.bundle = std::make_shared<const Bundle>(Bundle::read(code.bytes, code.name));
  } else {
    identify_text(code);
  }
  if (stated != CodeKind::detect && stated != code.kind) {
    fail(Status::invalid_code, "{} was given as {}, but is {}", code.name, name_of(stated), name_of(code.kind));
  }
  return code;
}

}  // namespace

const char* name_of(CodeKind kind) {
  switch (kind) {
    case CodeKind::ptx: return "PTX";
    case CodeKind::cubin: return "a cubin";
    case CodeKind::fatbin: return "a fatbin";
    case CodeKind::opencl_c: return "OpenCL C";
    case CodeKind::cuda_cpp: return "CUDA C++";
    case CodeKind::bundle: return "a bundle";
    case CodeKind::detect: break;
  }
  return "code";
}

bool Code::has_opencl_c() const { return kind == CodeKind::opencl_c || (bundle && bundle->has_opencl_c()); }

Code Code::from_bytes(std::string_view bytes, std::string name, CodeKind kind) {
  if (name.empty()) name = "<code>";
  if (bytes.size() > kMaxCodeSize) {
    fail(Status::limit_exceeded, "{} has {}, and the limit is {}", name, describe_bytes(bytes.size()),
         describe_bytes(kMaxCodeSize));
  }
  return identify({kind, std::move(name), {}, std::string(bytes), {}});
}

Code Code::from_file(const Path& path, CodeKind kind) {
  std::string bytes = read_file(path, kMaxCodeSize);
  return identify({kind, text_of(path), std::filesystem::absolute(path).parent_path(), std::move(bytes), {}});
}

}  // namespace shim
