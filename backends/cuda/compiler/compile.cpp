#include "backends/cuda/compiler/compile.hpp"

#include <algorithm>

#include "backends/cuda/compiler/source_compiler.hpp"
#include "loader/cuda/attributes.hpp"

namespace shim::cuda {
namespace {

// The architecture of the first GPU, such as 90 for sm_90, or 0 if the driver does not say.
int first_architecture(const Driver& cu) {
  CUdevice device = 0;
  int major = 0;
  int minor = 0;
  if (!cu.report.ok() || cu.opened.inherited() || cu.cuDeviceGet(&device, 0) != CUDA_SUCCESS) return 0;
  if (cu.cuDeviceGetAttribute(&major, attribute::COMPUTE_CAPABILITY_MAJOR, device) != CUDA_SUCCESS) return 0;
  if (cu.cuDeviceGetAttribute(&minor, attribute::COMPUTE_CAPABILITY_MINOR, device) != CUDA_SUCCESS) return 0;
  return 10 * major + minor;
}

// Targets such as sm_90a came with Hopper and CUDA 12.
bool has_specific_target(int architecture, int cuda_version) { return architecture >= 90 && cuda_version >= 12000; }

// PTX from its .address_size on, which leaves out the .target.
std::string_view instructions_of(const Image& ptx) {
  return std::string_view(ptx.bytes).substr(std::min(ptx.bytes.find(".address_size"), ptx.bytes.size()));
}

// Compiles a source for the cards that it can run on, with as few targets as will do.
class TargetSearch {
 public:
  TargetSearch(const nvrtc::Compiler& nv, SourceCompiler& compiler) : nv_(nv), compiler_(compiler) {}

  // A cubin also runs on the later cards of its generation, so those need their own only if it failed.
  std::vector<Image> run(bool stops_at_first) {
    std::vector<int> uncovered;
    int generation = 0;
    bool is_covered = false;
    for (const int architecture : nv_.architectures) {
      if (architecture / 10 != generation) {
        generation = architecture / 10;
        is_covered = add(architecture);
      } else if (!is_covered) {
        uncovered.push_back(architecture);
      }
      if (stops_at_first && !images_.empty()) return std::move(images_);
    }
    if (images_.empty()) throw Error(*newest_failure_);
    for (const int architecture : uncovered) {
      if (architecture / 10 != covered_generation_) add(architecture);
    }
    images_.front().log += left_out_;
    return std::move(images_);
  }

 private:
  // Returns whether the plain target compiled. The one with the suffix `a` is kept if the code makes use of it.
  bool add(int architecture) {
    const std::optional<CompiledSource> plain = try_compile({architecture});
    std::optional<CompiledSource> specific;
    if (has_specific_target(architecture, nv_.version)) specific = try_compile({architecture, 'a'});
    if (plain && specific && instructions_of(plain->ptx) == instructions_of(specific->ptx)) specific.reset();
    for (const std::optional<CompiledSource>& compiled : {plain, specific}) {
      if (compiled) images_.insert(images_.end(), {compiled->cubin.value(), compiled->ptx});
    }
    if (!plain && !specific)
      left_out_ += format("\n{} was not compiled for sm_{}: {}", compiler_.source_name(), architecture, last_reason_);
    if (plain) covered_generation_ = architecture / 10;
    return plain.has_value();
  }

  std::optional<CompiledSource> try_compile(const Target& target) try {
    return compiler_.compile(target);
  } catch (const Error& error) {
    if (error.status != Status::build_failed) throw;
    // The newest architectures have the most features, so their errors are the likeliest to be real.
    if (target.suffix == '\0') newest_failure_ = error;
    for (const std::string_view line : split(error.what(), '\n')) {
      if (!contains(line, "error")) continue;
      last_reason_ = line;
      break;
    }
    return std::nullopt;
  }

  const nvrtc::Compiler& nv_;
  SourceCompiler& compiler_;
  std::vector<Image> images_;
  int covered_generation_ = 0;  // that of the latest plain target that compiled
  std::optional<Error> newest_failure_;
  std::string last_reason_;
  std::string left_out_;  // a line for each architecture
};

void require_known(const nvrtc::Compiler& nv, const Target& target) {
  if (std::count(nv.architectures.begin(), nv.architectures.end(), target.architecture) > 0) return;
  std::vector<std::string> known;
  for (const int architecture : nv.architectures) known.push_back(Target{architecture}.name());
  fail(Status::unsupported, "NVRTC {} cannot compile for {}; it knows {}", nv.report.version, target.name(),
       join(known, ", "));
}

}  // namespace

const loader::Report& compiler_report(bool may_open_driver) {
  if (!may_open_driver) return nvrtc::compiler(0, 0).report;
  return nvrtc::compiler(driver().version, first_architecture(driver())).report;
}

Image compile_for_device(const Context& context, const Source& source, const BuildOptions& options) {
  const nvrtc::Compiler& nv = nvrtc::compiler(context.cu.version, context.architecture);
  SourceCompiler compiler(nv, source, options);
  // The newest architecture that this NVRTC knows and the GPU can run.
  Target target{*std::prev(std::upper_bound(nv.architectures.begin(), nv.architectures.end(), context.architecture))};
  const bool is_exact = target.architecture == context.architecture;
  // The code is for this card alone, so it may as well have all of the card's instructions.
  if (is_exact && has_specific_target(target.architecture, std::min(nv.version, context.cu.version)))
    target.suffix = 'a';
  // NVRTC writes PTX of its own version, which an older driver refuses. A cubin loads on any driver of the same major
  // version or a later one, so it is preferred if NVRTC knows this very architecture.
  target.is_ptx = !is_exact || nv.version / 1000 > context.cu.version / 1000;
  CompiledSource compiled = compiler.compile(target);
  return !target.is_ptx && compiled.cubin ? std::move(*compiled.cubin) : std::move(compiled.ptx);
}

std::vector<Image> compile_for_bundle(const Source& source, const BuildOptions& options, const CudaTargets& targets) {
  if (names_target(options.cuda_flags)) {
    fail(Status::invalid_argument, "a bundle's architectures are among its targets, and cannot be set by a flag");
  }
  const nvrtc::Compiler& nv = nvrtc::compiler(0, 0);
  SourceCompiler compiler(nv, source, options);
  std::vector<Image> images;
  if (targets.named.empty() || targets.has_oldest) images = TargetSearch(nv, compiler).run(targets.has_oldest);
  for (const Target& target : targets.named) {
    require_known(nv, target);
    // Only the assembler finds an instruction that the architecture lacks, so it runs for PTX too.
    CompiledSource compiled = compiler.compile({target.architecture, target.suffix});
    images.push_back(target.is_ptx ? std::move(compiled.ptx) : std::move(compiled.cubin.value()));
  }
  return images;
}

}  // namespace shim::cuda
