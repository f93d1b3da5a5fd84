#include "kernels/bundle/pack.hpp"

#include <algorithm>
#include <vector>

#include "kernels/bundle/bundle.hpp"
#include "kernels/bundle/twins.hpp"
#include "kernels/cross/toolchain.hpp"
#include "kernels/cross_compiled_code.hpp"
#include "kernels/source/digest.hpp"
#include "kernels/source/include_resolver.hpp"
#include "support/error.hpp"

namespace shim {
namespace {

using cross::Target;

constexpr std::string_view kOldestCudaTarget = "sm_oldest";

struct PackTargets {
  std::vector<Target> opencl_c;
  CudaTargets cuda_cpp;
};

Target parse_target(std::string_view name) {
  std::vector<std::string> names;
  for (const Target target : cross::kTargets) {
    if (lower(name) == cross::name_of(target)) return target;
    names.emplace_back(cross::name_of(target));
  }
  fail(Status::invalid_argument, "unknown target {}; expected {}, or for CUDA C++ one such as sm_90a, compute_75 or {}",
       string_literal(name), join_with_or(names), kOldestCudaTarget);
}

// The results are sorted, so that the bundle does not depend on the order of the list.
PackTargets parse_targets(std::string_view list) {
  PackTargets targets{{cross::kTargets.begin(), cross::kTargets.end()}, {}};
  if (trim(list).empty()) return targets;
  std::vector<Target> for_opencl_c;
  std::map<std::string, cuda::Target> for_cuda_cpp;
  for (const std::string_view item : split(list, ',')) {
    const std::string name = lower(trim(item));
    if (name == kOldestCudaTarget) {
      targets.cuda_cpp.has_oldest = true;
    } else if (const auto target = cuda::Target::parse(name)) {
      for_cuda_cpp[target->name()] = *target;
    } else {
      for_opencl_c.push_back(parse_target(trim(item)));
    }
  }
  for (const auto& entry : for_cuda_cpp) targets.cuda_cpp.named.push_back(entry.second);
  const auto is_left_out = [&](Target one) { return std::count(for_opencl_c.begin(), for_opencl_c.end(), one) == 0; };
  if (!for_opencl_c.empty()) std::erase_if(targets.opencl_c, is_left_out);
  return targets;
}

// What is packed, by how it is compiled.
struct PackFiles {
  explicit PackFiles(std::span<const Code* const> files) {
    for (const Code* file : files) {
      if (file->kind == CodeKind::bundle) fail(Status::invalid_argument, "{} is a bundle already", file->name);
      if (file->kind != CodeKind::opencl_c) {
        std::vector<const Code*>& list = file->is_source() ? cuda_cpp : compiled;
        list.push_back(file);
      } else if (opencl_c == nullptr) {
        opencl_c = file;
      } else {
        fail(Status::invalid_argument,
             "{} and {} are both OpenCL C, and a bundle has one such source: #include the other", opencl_c->name,
             file->name);
      }
    }
  }

  const Code* opencl_c = nullptr;
  std::vector<const Code*> cuda_cpp;
  std::vector<const Code*> compiled;  // PTX, cubins and fatbins
};

// An option that cannot take effect is refused.
void check_applies(const PackFiles& files, std::span<const BuildOptions> variants, const CudaTargets& targets) {
  const BuildOptions& first = variants.front();
  if (files.cuda_cpp.empty() && (!targets.named.empty() || targets.has_oldest)) {
    fail(Status::invalid_argument, "targets such as sm_90 are for CUDA C++, and there is none to pack");
  }
  if (files.cuda_cpp.empty() && !first.instantiate.empty()) {
    fail(Status::invalid_argument, "`instantiate` is for CUDA C++, and there is none to pack");
  }
  if (files.compiled.empty()) return;
  const Code& compiled = *files.compiled.front();
  const bool has_source = files.opencl_c != nullptr || !files.cuda_cpp.empty();
  if (variants.size() > 1 || (!has_source && Variant(first) != Variant())) {
    fail(Status::invalid_argument, "{} is {}, which is compiled already, so {} cannot apply", compiled.name,
         name_of(compiled.kind), variants.size() > 1 ? "variants" : "defines and maths");
  }
}

void check_variant(const BuildOptions& options, const BuildOptions& first) {
  if (!options.link.empty()) fail(Status::invalid_argument, "code in a bundle is not linked, so `link` cannot apply");
  if (options.include_folders != first.include_folders || options.headers != first.headers) {
    fail(Status::invalid_argument,
         "a bundle has one source, so its variants need the same include folders and headers");
  }
  if (may_read_files(options.opencl_flags)) {
    fail(Status::invalid_argument, "the flags {} may read files, which a bundle would lack: give include folders",
         string_literal(join(options.opencl_flags, " ")));
  }
}

std::vector<cross::Compiled> compile_opencl_c(const Source& bundle_source, const Variant& variant,
                                              const std::vector<Target>& targets) {
  cross::require_toolchain();  // so that a missing clang is not reported as the fault of the variant
  BuildOptions options;
  options.defines = variant.defines;
  options.math = variant.math;
  options.opencl_flags = variant.flags;
  const Source source = with_options(bundle_source, options);
  std::vector<cross::Compiled> code;
  for (const Target target : targets) {
    try {
      code.push_back(cross_compile(source, options, target));
    } catch (const Error& error) {
      fail(error.status, "cannot pack [{}] for {}: {}", variant.text(), cross::name_of(target), error.what());
    }
  }
  return code;
}

std::vector<cuda::Image> cuda_images(const PackFiles& files, const BuildOptions& options, const CudaTargets& targets,
                                     CudaCompiler compile_cuda) {
  std::vector<cuda::Image> images;
  for (const Code* file : files.cuda_cpp) {
    const Source source = resolve_includes(*file, options, SourceUse::compiled_for_bundle);
    for (cuda::Image& image : compile_cuda(source, options, targets)) images.push_back(std::move(image));
  }
  for (const Code* file : files.compiled) {
    cuda::Image& image = images.emplace_back(cuda::Image::of(*file));
    image.name = text_of(path_of(file->name).filename());
    const auto is_unknown = [](const Signature& signature) { return !signature.known; };
    if (std::any_of(image.signatures.begin(), image.signatures.end(), is_unknown)) {
      fail(Status::unsupported, "{} cannot be packed, since its kernels' parameters cannot be read", file->name);
    }
  }
  return images;
}

// Two CUDA files may each have a kernel, such as one for each generation of cards. A launch must serve both.
void check_same_parameters(const cuda::Image& image, const Signature& kernel, const cuda::Image& other) {
  const Signature* same = find_by_symbol(other.signatures, kernel.symbol);
  if (same == nullptr) return;
  const auto is_same = [](const Parameter& a, const Parameter& b) {
    const bool has_types = !a.from_compiled_code && !b.from_compiled_code;
    return a.size == b.size &&
           (!has_types || (a.type == b.type && a.element == b.element && a.read_only == b.read_only));
  };
  const std::vector<Parameter>& ours = kernel.parameters;
  if (std::equal(ours.begin(), ours.end(), same->parameters.begin(), same->parameters.end(), is_same)) return;
  fail(Status::invalid_argument, "{} has other parameters in {} than in {}", kernel.name, other.name, image.name);
}

void check_signatures(const Bundle& bundle, const Bundle::PackedVariant& packed) {
  const std::vector<Signature> portable = packed.opencl_signatures();
  for (const cuda::Image& image : packed.images) {
    if (!image.lists_kernels && bundle.has_opencl_c()) {
      fail(Status::unsupported,
           "{} is compressed, so its kernels cannot be compared with those of {}: give nvcc --no-compress", image.name,
           bundle.source.name);
    }
    for (const Signature& kernel : image.signatures) {
      for (const cuda::Image& other : packed.images) check_same_parameters(image, kernel, other);
      const Signature* twin = find_twin(portable, kernel);
      const std::string difference = twin != nullptr ? twin_difference(*twin, kernel) : "";
      if (difference.empty()) continue;
      fail(Status::invalid_argument, "one launch cannot serve {} in both {} and {}{}: {}", kernel.name,
           bundle.source.name, image.name,
           packed.variant == Variant() ? "" : format(" with [{}]", packed.variant.text()), difference);
    }
  }
}

}  // namespace

Code pack(std::span<const Code* const> given, std::span<const BuildOptions> variants, std::string_view targets,
          CudaCompiler compile_cuda) {
  const PackFiles files(given);
  const PackTargets chosen = parse_targets(targets);
  for (const BuildOptions& options : variants) check_variant(options, variants.front());
  check_applies(files, variants, chosen.cuda_cpp);

  Bundle bundle;
  if (files.opencl_c != nullptr) bundle.source = collect_headers(*files.opencl_c, variants.front(), SourceUse::bundle);
  for (const BuildOptions& options : variants) {
    const Variant variant(options);
    if (bundle.find(variant) != nullptr) continue;
    Bundle::PackedVariant& packed = bundle.variants.emplace_back();
    packed.variant = variant;
    if (files.opencl_c != nullptr) packed.code = compile_opencl_c(bundle.source, variant, chosen.opencl_c);
    packed.images = cuda_images(files, options, chosen.cuda_cpp, compile_cuda);
    check_signatures(bundle, packed);
  }
  return Code::from_bytes(bundle.write(), given.front()->name, CodeKind::bundle);
}

}  // namespace shim
