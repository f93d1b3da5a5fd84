// A source is first compiled as it is, which suits code that was written for NVRTC. If that fails, it is compiled like
// nvcc would: with the standard headers included, and without its host code. The order matters, since code for
// NVRTC may declare the standard names itself.
//
// The types of the kernels' parameters come from one more run, with debugging information.
#include "backends/cuda/compiler/source_compiler.hpp"

#include <algorithm>

#include "backends/cuda/compiler/standard_headers.hpp"
#include "kernels/bundle/compiled_fields.hpp"
#include "kernels/cuda/declared_types.hpp"
#include "kernels/cuda/source_filters.hpp"
#include "kernels/source/digest.hpp"
#include "support/cache.hpp"
#include "support/demangle.hpp"
#include "support/error.hpp"

namespace shim::cuda {

void fields(auto& visit, SourceCompiler::Result& result) {
  visit("TEXT", result.output.ptx);
  visit("BITS", result.output.cubin);
  visit("SYMB", result.output.symbols);
  visit("WARN", result.output.log);
  visit("NVCC", result.is_like_nvcc);
}

namespace {

// The first version of NVRTC that is known to take --modify-stack-limit.
constexpr int kMinVersionForStackLimitFlag = 12090;

bool has_flag(const std::vector<std::string>& flags, std::string_view short_form, std::string_view long_form) {
  return std::any_of(flags.begin(), flags.end(), [&](const std::string& flag) {
    return flag.starts_with(short_form) || flag.starts_with(long_form);
  });
}

const nvrtc::Compiler& required(const nvrtc::Compiler& nv) {
  if (!nv.report.ok()) fail(Status::unsupported, "CUDA C++ needs NVRTC: {}", nv.report.reason);
  return nv;
}

// NVRTC's version leaves out the patch level, so the library's file stands for that.
std::string identity_of(const nvrtc::Compiler& nv) {
  std::string identity = nv.report.version;
  for (const loader::Attempt& attempt : nv.report.attempts) {
    if (attempt.ok) identity += ' ' + file_identity(real_path(path_of(attempt.path)));
  }
  return identity;
}

// The part of a cache key that is the same for every run of NVRTC on a source. Nothing if it cannot be cached.
std::optional<std::string> key_of_inputs(const nvrtc::Compiler& nv, const ToolkitHeaders& toolkit, const Source& source,
                                         const BuildOptions& options) {
  const std::optional<std::string> digest = digest_of(source, options.cuda_flags);
  if (!digest) return std::nullopt;
  std::string headers = toolkit.identity;
  for (const auto& [name, text] : standard_headers()) headers += name + text;
  return cache::key_of({identity_of(nv), headers, *digest, join(options.instantiate, "\n")});
}

// The symbol of a kernel in an unnamed namespace may differ from run to run. This does not.
std::string stable_name(const std::string& symbol) {
  const Demangled demangled = demangle(symbol);
  return format("{}({})", demangled.name, demangled.parameters.value_or(""));
}

bool has_same_layout(const Signature& a, const Signature& b) {
  const auto is_same = [](const Parameter& x, const Parameter& y) { return x.size == y.size && x.offset == y.offset; };
  return std::equal(a.parameters.begin(), a.parameters.end(), b.parameters.begin(), b.parameters.end(), is_same);
}

}  // namespace

bool names_target(const std::vector<std::string>& flags) { return has_flag(flags, "-arch", "--gpu-architecture"); }

SourceCompiler::SourceCompiler(const nvrtc::Compiler& nv, Source source, BuildOptions options)
    : nv_(required(nv)),
      source_(std::move(source)),
      options_(std::move(options)),
      toolkit_(find_toolkit_headers(nv)),
      inputs_key_(key_of_inputs(nv, toolkit_, source_, options_)) {}

CompiledSource SourceCompiler::compile(const Target& target) {
  const std::vector<std::string> flags = flags_for(target);
  auto result = sections::read<Result>(cached("nvrtc", flags, [&] { return sections::write(run_either_way(flags)); }));

  if (result.output.ptx.empty()) {
    fail(Status::unsupported, "NVRTC made no PTX of {}: drop any flag for link-time optimisation", source_.name);
  }

  Image ptx = Image::of(Code::from_bytes(result.output.ptx, source_.name, CodeKind::ptx));
  ptx.compiled_from = CodeKind::cuda_cpp;
  ptx.log = result.output.log;
  for (size_t index = 0; index < options_.instantiate.size(); ++index) {
    ptx.instances.push_back({without_spaces(options_.instantiate[index]), result.output.symbols.at(index)});
  }
  add_declared_types(ptx, target, result.is_like_nvcc);
  if (result.output.cubin.empty()) return {std::move(ptx), std::nullopt};

  Image cubin = ptx;
  cubin.bytes = std::move(result.output.cubin);
  cubin.targets.front().replace(0, std::string_view("compute").size(), "sm");
  return {std::move(ptx), std::move(cubin)};
}

std::vector<std::string> SourceCompiler::flags_for(const Target& target) const {
  std::vector<std::string> flags = options_.cuda_flags;
  if (!names_target(flags)) flags.push_back("--gpu-architecture=" + target.name());
  if (nv_.version < 12000 && !has_flag(flags, "-std", "--std")) flags.emplace_back("--std=c++17");  // as from 12 on
  if (options_.math == Math::strict) flags.emplace_back("--fmad=false");
  if (options_.math == Math::fast) flags.emplace_back("--use_fast_math");
  if (!options_.link.empty()) flags.emplace_back("--relocatable-device-code=true");
  if (nv_.version >= kMinVersionForStackLimitFlag) flags.emplace_back("--modify-stack-limit=false");
  for (const Path& folder : source_.folders) flags.push_back("--include-path=" + text_of(folder));
  return flags;
}

const Path& SourceCompiler::standard_folder() {
  if (!standard_folder_) {
    auto folder = std::make_unique<TempDir>();
    write_standard_headers(*folder, toolkit_);
    standard_folder_ = std::move(folder);
  }
  return standard_folder_->folder;
}

NvrtcOutput SourceCompiler::run(Source source, std::vector<std::string> flags, bool like_nvcc) {
  // With this flag, a function that has no __device__ is device code too.
  const bool has_host_code = like_nvcc && !has_flag(flags, "-default-device", "--device-as-default-execution-space");
  if (has_host_code) {
    source = without_host_code(std::move(source), options_.instantiate, standard_headers());
    flags.emplace_back("-default-device");  // for the methods of structs
  }
  if (like_nvcc) source.text.insert(0, kImplicitIncludes);

  // Ours come before NVIDIA's, which may lie in /usr/include beside the host's. Other code needs no temporary folder.
  if (like_nvcc || mentions_standard_header(source_)) flags.push_back("--include-path=" + text_of(standard_folder()));
  for (const Path& folder : toolkit_.folders) flags.push_back("--include-path=" + text_of(folder));
  return run_nvrtc(nv_, source, flags, options_.instantiate);
}

SourceCompiler::Result SourceCompiler::run_either_way(const std::vector<std::string>& flags) {
  Result result{run(source_, flags, false), false};
  if (result.output.status == nvrtc::NVRTC_ERROR_COMPILATION && may_need_nvcc_way_) {
    const std::string first_log = result.output.log;
    result = {run(source_, flags, true), true};
    may_need_nvcc_way_ = result.output.log != first_log;  // if not, other targets are spared the second run
  }
  const NvrtcOutput& output = result.output;
  if (output.status == nvrtc::NVRTC_SUCCESS) return result;
  throw Error(Status::build_failed,
              format("{} did not compile ({}):\n{}{}", source_.name, nvrtc::status_name(output.status), output.log,
                     advice_on_missing_header(nv_, output.log)),
              output.status);
}

std::string SourceCompiler::cached(const char* kind, const std::vector<std::string>& flags,
                                   const std::function<std::string()>& make) const {
  if (!inputs_key_) return make();
  return cache::find_or_make(cache::key_of({kind, *inputs_key_, join(flags, "\n")}), make);
}

// Fails with unsupported.
std::vector<Signature> SourceCompiler::ask_for_declared_types(Target target, bool like_nvcc, size_t kernel_count) {
  target.is_ptx = true;
  std::vector<std::string> flags = flags_for(target);
  // Optimisation drops the parameters from the debugging information.
  std::erase_if(flags,
                [](const std::string& flag) { return flag.starts_with("-dopt=") || flag.starts_with("--dopt="); });
  flags.emplace_back("--device-debug");
  return sections::read<std::vector<Signature>>(cached("nvrtc types", flags, [&] {
    // Without the bodies it is quicker, and avoids NVRTC 12's faults in debugging information for some templates.
    std::string text = run(without_kernel_bodies(source_), flags, like_nvcc).ptx;
    if (ptx::parse(text).signatures.size() < kernel_count) text = run(source_, flags, like_nvcc).ptx;
    return sections::write(declared_signatures(text));
  }));
}

// CUDA forbids a kernel's signature to depend on the architecture, so one answer serves all targets.
void SourceCompiler::add_declared_types(Image& image, const Target& target, bool like_nvcc) {
  const auto is_described = [&](const Signature& signature) {
    return signature.parameters.empty() || declared_.contains(stable_name(signature.symbol));
  };
  std::string cause = "the compiler did not describe it";
  try {
    if (!std::all_of(image.signatures.begin(), image.signatures.end(), is_described)) {
      for (Signature& signature : ask_for_declared_types(target, like_nvcc, image.signatures.size())) {
        declared_[stable_name(signature.symbol)] = std::move(signature);
      }
    }
  } catch (const Error& error) {
    if (error.status != Status::unsupported) throw;
    cause = error.what();
  }
  for (Signature& signature : image.signatures) {
    const auto found = declared_.find(stable_name(signature.symbol));
    if (found != declared_.end() && has_same_layout(found->second, signature)) {
      signature.parameters = found->second.parameters;
    } else if (!signature.parameters.empty()) {
      image.log += format(
          "\nOnly the sizes of the arguments of {} will be checked. It was compiled with -G to learn their types, and "
          "{}.",
          signature.name, cause);
    }
  }
}

}  // namespace shim::cuda
