#include "runtime/program.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/bundle/bundle.hpp"
#include "runtime/kernel.hpp"
#include "runtime/registry.hpp"
#include "runtime/selector.hpp"
#include "support/trace/saved_programs.hpp"

namespace shim::runtime {
namespace {

// One of the options that only a compiler can apply, or null if there is none.
const char* option_for_compiler(const BuildOptions& options) {
  if (!options.defines.empty()) return "defines";
  if (options.math != Math::compiler_default) return "strict or fast maths";
  return options.cuda_flags.empty() ? nullptr : "compiler flags";
}

// An option that cannot take effect is refused. If it were ignored, the caller would think that it had been applied.
void check_options(const Code& code, const BuildOptions& options) {
  const bool has_source =
      code.is_source() || code.kind == CodeKind::bundle ||
      std::any_of(options.link.begin(), options.link.end(), [](const auto& more) { return more->is_source(); });
  const char* option = option_for_compiler(options);
  if (!has_source && option != nullptr) {
    fail(Status::invalid_argument, "{} is {}, which is compiled already, so {} cannot apply", code.name,
         name_of(code.kind), option);
  }
  if (code.kind == CodeKind::bundle && !options.headers.empty()) {
    fail(Status::invalid_argument, "{} is a bundle, whose includes were fixed by packing, so headers cannot apply",
         code.name);
  }
  if (code.bundle && !code.bundle->variants.front().images.empty() && !options.cuda_flags.empty()) {
    fail(Status::invalid_argument,
         "{} is a bundle, whose CUDA code was compiled by packing, so cuda_flags cannot apply", code.name);
  }
  if (!options.instantiate.empty() && code.kind != CodeKind::cuda_cpp) {
    fail(Status::invalid_argument, "{} is {}, and only CUDA C++ has templates to instantiate", code.name,
         name_of(code.kind));
  }
}

// The advice goes at the end of the message's first line, before the compiler's log.
[[noreturn]] void fail_suggesting_fp64_device(const Error& error, const Device& lacking) {
  // OpenCL comes first, because it builds source with no clang.
  const Device* other = Selector("opencl,fp64|fp64").find([&](const Device& device) { return &device != &lacking; });
  std::string message = error.what();
  message.insert(std::min(message.find('\n'), message.size()), other != nullptr
                                                                   ? format("; {} has fp64", other->title())
                                                                   : "; no other device has fp64, so use float");
  throw Error(error.status, message, error.driver_code);
}

// Refuses what the backend cannot build, before the backend spends time on making a context.
void check_code_kind(const Device& device, const Code& code, const BuildOptions& options) {
  // A bundle with no OpenCL C is as good as the cubins in it.
  const bool is_cuda_bundle = code.bundle && !code.has_opencl_c();
  const CodeKind kind = is_cuda_bundle ? CodeKind::cubin : code.kind;
  if (!device.descriptor.code_kinds.contains(kind)) {
    std::vector<std::string> able;
    for (const backend::Descriptor* descriptor : backends()) {
      if (descriptor->code_kinds.contains(kind)) able.emplace_back(descriptor->trace_label);
    }
    fail(Status::unsupported, "{} is {}, which only {} can run", code.name,
         is_cuda_bundle ? "a bundle with no OpenCL C" : name_of(code.kind), join_with_or(able));
  }
  if (is_cuda_bundle && !options.link.empty()) fail(Status::unsupported, "a bundle cannot be linked with other code");
  if (code.has_opencl_c() && !options.link.empty()) {
    fail(Status::unsupported, "OpenCL C cannot be linked with other code: #include the other source instead");
  }
}

const char* extension_of(CodeKind kind) {
  switch (kind) {
    case CodeKind::ptx: return "ptx";
    case CodeKind::cubin: return "cubin";
    case CodeKind::fatbin: return "fatbin";
    case CodeKind::opencl_c: return "cl";
    case CodeKind::cuda_cpp: return "cu";
    case CodeKind::bundle: return "gsb";
    case CodeKind::detect: break;
  }
  return "bin";
}

// The options are spelt as for `gpushim run`, followed by the compilers' own flags.
void save_for_trace(const Device& device, const Code& code, const BuildOptions& options) {
  std::vector<std::string> words;
  for (const std::string& define : options.defines) words.push_back("-D" + define);
  for (const Path& folder : options.include_folders) words.push_back("-I" + shim::text_of(folder));
  if (options.math == Math::strict) words.emplace_back("--math strict");
  if (options.math == Math::fast) words.emplace_back("--math fast");
  words.insert(words.end(), options.cuda_flags.begin(), options.cuda_flags.end());
  words.insert(words.end(), options.opencl_flags.begin(), options.opencl_flags.end());
  trace::save_program(device.descriptor.trace_label, code.bytes, extension_of(code.kind), join(words, " "));
  for (const auto& linked : options.link)
    trace::save_program(device.descriptor.trace_label, linked->bytes, extension_of(linked->kind), join(words, " "));
}

Ref<Program> build_on(Device& device, const std::shared_ptr<const Code>& code, const BuildOptions& options) {
  auto native = device.run([&] {
    check_code_kind(device, *code, options);
    if (trace::is_saving_programs()) save_for_trace(device, *code, options);
    try {
      return device.native.build(code, options);
    } catch (const backend::NeedsFp64& error) {
      fail_suggesting_fp64_device(error, device);
    }
  });
  device.wait_for_work_at_exit();
  return Ref<Program>::make(device, *code, std::move(native));
}

// Why the devices that were tried have not built the code.
class BuildFailures {
 public:
  // False if the error is one that no other device can avoid.
  bool add(const Error& error, const Code& code) {
    // A bundle compiled when it was packed, so a later device may well run what this one's driver refuses.
    if (error.status == Status::build_failed && code.kind == CodeKind::bundle) {
      if (!first_build_failure_) first_build_failure_ = error;
      return true;
    }
    if (error.status != Status::unsupported && error.status != Status::forked) return false;
    if (error.status != Status::forked) all_forked_ = false;
    refusals_ += format("\n  {}", error.what());
    return true;
  }

  [[noreturn]] void report(const Selector& selector, const Code& code) const {
    if (first_build_failure_) throw Error(*first_build_failure_);
    if (refusals_.empty()) selector.fail_for_no_match();
    fail(all_forked_ ? Status::forked : Status::no_device, "no device can run {}{}{}", code.name,
         selector.describe_backends(false), refusals_);
  }

 private:
  std::optional<Error> first_build_failure_;
  std::string refusals_;  // a line for each device
  bool all_forked_ = true;
};

// Takes the first device that can run every kernel, or else the first that can run some.
Ref<Program> build_on_first_able(const Selector& selector, const std::shared_ptr<const Code>& code,
                                 const BuildOptions& options) {
  Ref<Program> best;
  BuildFailures failures;
  selector.find([&](Device& candidate) {
    try {
      Ref<Program> program = build_on(candidate, code, options);
      const bool runs_every_kernel = program->module->native->runs_every_kernel;
      if (runs_every_kernel || best.get() == nullptr) best = std::move(program);
      return runs_every_kernel;
    } catch (const Error& error) {
      // Once a device has built the code, another compiler's refusal does not mean that the code is wrong.
      const bool may_try_next = best.get() != nullptr || failures.add(error, *code);
      if (!may_try_next) throw;
      return false;
    }
  });
  if (best.get() == nullptr) failures.report(selector, *code);
  return best;
}

}  // namespace

Ref<Program> Program::build(Device* device, std::string_view selector, const std::shared_ptr<const Code>& code,
                            const BuildOptions& given) {
  check_options(*code, given);
  const BuildOptions options = code->bundle ? code->bundle->with_defaults(given) : given;
  if (device == nullptr) return build_on_first_able(Selector::or_default(selector), code, options);
  if (!trim(selector).empty()) {
    fail(Status::invalid_argument, "a build was given both the device {} and the selector {}", device->id,
         string_literal(selector));
  }
  return build_on(*device, code, options);
}

Program::Program(Device& device, const Code& code, std::unique_ptr<backend::Program> native)
    : Object(kKind, &device),
      module(device.lifetimes.manage(std::make_unique<Module>(std::move(native)))),
      name_(code.name),
      bundle_(code.bundle) {
  const auto& signatures = module->native->signatures;
  for (size_t index = 0; index < signatures.size(); ++index) {
    if (by_symbol_.contains(signatures[index].symbol)) continue;  // a weak symbol, in several linked inputs
    by_symbol_.emplace(signatures[index].symbol, index);
    by_name_.emplace(without_spaces(signatures[index].name), index);
  }
}

Ref<Kernel> Program::kernel(const std::string& name) const {
  backend::Program& native = *module->native;
  auto [first, end] = by_symbol_.equal_range(name);
  if (first == end) std::tie(first, end) = by_name_.equal_range(without_spaces(name));
  if (std::distance(first, end) > 1) {
    std::vector<std::string> symbols;
    for (; first != end; ++first) symbols.push_back(native.signatures[first->second].symbol);
    fail(Status::invalid_argument, "{} has several kernels named {}: give the symbol of one, {}", name_,
         string_literal(name), join(symbols, " or "));
  }
  const size_t* index = first != end ? &first->second : nullptr;
  backend::Kernel* found =
      device().run([&] { return index != nullptr ? &native.kernel(*index) : native.other_kernel(name); });
  if (found != nullptr) return Ref<Kernel>::make(device(), module, *found);

  if (bundle_ && bundle_->variants.front().has_cuda_kernel(name)) {
    fail(Status::unsupported,
         "{} has {} only as CUDA code, which this build for {} does not use: give it an OpenCL C twin", name_,
         string_literal(name), device().title());
  }

  constexpr size_t kListed = 40;
  std::vector<std::string> names;
  for (const Signature& signature : native.signatures) names.push_back(signature.name);
  fail(Status::not_found, "{} has no kernel {}; it has {}{}", name_, string_literal(name),
       names.empty() ? "none that can be listed" : closest_names(name, names, kListed),
       names.size() > kListed ? format(" and {} more", names.size() - kListed) : "");
}

Ref<Buffer> Program::global(const std::string& name) const {
  auto found = device().run([&] { return module->native->global(name); });
  auto allocation = std::make_unique<Allocation>();
  allocation->memory = std::move(found.memory);
  allocation->module = module;
  // Later launches are tracked. Only the driver's free can wait for the earlier ones, and leave captures whole.
  module->has_global_buffers = true;
  if (module->has_untracked_launches) {
    device().run([&] { device().native.allocate(1).reset(); });
    module->has_untracked_launches = false;
  }
  return Buffer::from_allocation(device(), std::move(allocation), found.size);
}

}  // namespace shim::runtime
