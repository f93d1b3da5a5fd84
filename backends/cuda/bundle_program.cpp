// A bundle that has CUDA's own code. Each kernel comes from the best image that has it and that the card and the driver
// can run. A kernel that is in no such image comes from the bundle's OpenCL C.
#include <algorithm>
#include <deque>

#include "backends/cuda/kernel.hpp"
#include "backends/cuda/module.hpp"
#include "backends/cuda/program.hpp"
#include "kernels/bundle/bundle.hpp"
#include "kernels/bundle/twins.hpp"
#include "kernels/cuda/target.hpp"
#include "support/demangle.hpp"
#include "support/small_array.hpp"
#include "support/trace/trace.hpp"

namespace shim::cuda {
namespace {

// A CUDA kernel that is launched as its OpenCL C twin would be.
class TwinKernel final : public Kernel {
 public:
  TwinKernel(const Context& context, const backend::DeviceInfo& device, const KernelCode& code,
             const Signature& opencl_signature)
      : Kernel(context, device, code, opencl_signature) {
    is_opencl_c = true;
  }

  // The `local` arguments are not passed. They become the dynamic shared memory.
  void launch(backend::Queue& queue, const backend::LaunchConfig& config,
              std::span<backend::Argument> arguments) override {
    if ((config.offset[0] | config.offset[1] | config.offset[2]) != 0) [[unlikely]] {
      fail(Status::unsupported, "{} runs as its CUDA twin, and CUDA has no global offset: pass it as an argument",
           signature->name);
    }
    const uint64_t shared_bytes = backend::place_local_arguments(*signature, arguments);
    SmallArray<void*> pointers(arguments.size());
    void** next_pointer = pointers.data();
    for (backend::Argument& argument : arguments) {
      if (argument.type == Type::local) continue;
      *next_pointer = prepare_argument(argument);
      ++next_pointer;
    }
    enqueue({queue, config, shared_bytes, pointers.data(), nullptr});
  }
};

struct Candidate {
  const Image* image;
  Target target;  // the best of the image's that the card can run
};

// The best comes first. Of equals, the one that was packed first does.
std::vector<Candidate> runnable_images(const std::vector<Image>& images, int architecture) {
  std::vector<Candidate> candidates;
  for (const Image& image : images) {
    std::optional<Target> best;
    for (const std::string& name : image.targets) {
      const std::optional<Target> target = Target::parse(name);
      if (target && target->runs_on(architecture) && (!best || target->is_better_than(*best))) best = target;
    }
    if (best) candidates.push_back({&image, *best});
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.target.is_better_than(b.target); });
  return candidates;
}

class BundleProgram final : public backend::Program {
 public:
  BundleProgram(const Context& context, const backend::DeviceInfo& device, std::shared_ptr<const Code> code,
                const Bundle::PackedVariant& packed, const BuildOptions& options)
      : context_(context),
        device_(device),
        code_(std::move(code)),
        packed_(packed),
        portable_(packed.opencl_signatures()) {
    signatures = portable_;
    origins_.resize(signatures.size());
    for (const Candidate& candidate : runnable_images(packed.images, context.architecture)) try_image(candidate);
    if (!code_->has_opencl_c() && modules_.empty()) {
      if (code_->bundle->signatures.empty() && packed.images.front().lists_kernels) {
        fail(Status::not_found, "{} has no kernels: to pack a template, name an instance in `instantiate`",
             code_->name);
      }
      fail(Status::unsupported, "{} has no OpenCL C, and no code that this card and driver can run: {}", code_->name,
           describe_images());
    }
    const auto lacks_image = [](const Origin& origin) { return origin.module == nullptr; };
    if (modules_.empty() || std::any_of(origins_.begin(), origins_.end(), lacks_image)) {
      opencl_c_ = build_opencl_c(context, device, *code_, options);
      log += opencl_c_->log;
      runs_every_kernel = opencl_c_->runs_every_kernel;
    }
    handle = modules_.empty() ? opencl_c_->handle : reinterpret_cast<uint64_t>(modules_.front().handle);
    log = std::string(trim(log));
    if (trace::enabled()) trace_origins();
  }

  backend::Kernel& kernel(size_t index) override {
    Origin& origin = origins_[index];
    if (origin.module == nullptr) return opencl_c_->kernel(index);
    const std::lock_guard lock(mutex_);
    if (origin.kernel) return *origin.kernel;
    const KernelCode code{origin.module->handle, origin.symbol, origin.from.image->compiled_from};
    if (index < portable_.size()) {
      origin.kernel = std::make_unique<TwinKernel>(context_, device_, code, signatures[index]);
    } else {
      origin.kernel = std::make_unique<Kernel>(context_, device_, code, signatures[index]);
    }
    return *origin.kernel;
  }

  backend::Kernel* other_kernel(const std::string& name) override {
    std::string symbol = name;
    for (const Image& image : packed_.images) {
      for (const Instance& instance : image.instances) {
        if (instance.expression == without_spaces(name)) symbol = instance.symbol;
      }
    }
    for (size_t index = 0; index < origins_.size(); ++index) {
      if (origins_[index].module != nullptr && origins_[index].symbol == symbol) return &kernel(index);
    }
    if (packed_.has_cuda_kernel(symbol)) {
      fail(Status::unsupported, "{} has {} in no form that this card and driver can run: {}", code_->name,
           string_literal(name), describe_images());
    }
    return nullptr;
  }

  Global global(const std::string& name) override {
    std::optional<Global> only;
    for (const Module& module : modules_) {
      std::optional<Global> found = module.find_global(name, globals_);
      if (found && only) {
        fail(Status::invalid_argument,
             "{} has a global {} in each of two files, and they are separate variables: rename one", code_->name,
             string_literal(name));
      }
      if (found) only = std::move(found);
    }
    if (!only) fail_for_missing_global(code_->name, name, globals_);
    return std::move(*only);
  }

 private:
  // Where a kernel comes from. With no module, it is the OpenCL C.
  struct Origin {
    const Module* module = nullptr;
    Candidate from{};
    std::string symbol{};
    std::unique_ptr<Kernel> kernel{};
  };

  // Its position among the signatures, or their count if it is not there yet.
  size_t index_of(const Signature& cuda_kernel) const {
    if (const Signature* twin = find_twin(portable_, cuda_kernel)) return size_t(twin - portable_.data());
    const Signature* listed = find_by_symbol(signatures, cuda_kernel.symbol);
    return listed != nullptr ? size_t(listed - signatures.data()) : signatures.size();
  }

  bool is_wanted(const Signature& cuda_kernel) const {
    const size_t index = index_of(cuda_kernel);
    return index == signatures.size() || origins_[index].module == nullptr;
  }

  // An image is loaded only if it has a kernel that no better one had.
  void try_image(const Candidate& candidate) {
    const Image& image = *candidate.image;
    std::vector<Signature> kernels = image.signatures;
    const auto is_unwanted = [&](const Signature& kernel) { return !is_wanted(kernel); };
    if (image.lists_kernels && std::all_of(kernels.begin(), kernels.end(), is_unwanted)) return;
    // Kernels that share a variable must come from one module.
    const auto shared =
        std::find_first_of(image.globals.begin(), image.globals.end(), globals_.begin(), globals_.end());
    if (shared != image.globals.end() && std::any_of(kernels.begin(), kernels.end(), is_unwanted)) {
      pass_over(candidate, format("{} shares the variable {} with kernels that come from better code", image.name,
                                  demangled_name(*shared)));
      return;
    }
    const Module* module = try_load(candidate);
    if (module == nullptr) return;
    log += module->log + '\n';
    globals_.insert(globals_.end(), image.globals.begin(), image.globals.end());

    // The driver chooses a fatbin's part, which need not have the same kernels as the parts that could be read.
    if (image.compiled_from == CodeKind::fatbin) {
      std::erase_if(kernels, [&](const Signature& kernel) { return !module->has_kernel(kernel.symbol); });
      if (!code_->has_opencl_c()) module->add_signatures(kernels);
    }
    for (const Signature& kernel : kernels) {
      if (is_wanted(kernel)) take_kernel(kernel, {module, candidate, kernel.symbol});
    }
  }

  // Packing has found no fault in the code, so a refusal means that it is too new for the driver.
  const Module* try_load(const Candidate& candidate) try {
    const Code code = candidate.image->code();
    return &modules_.emplace_back(context_, std::vector{&code});
  } catch (const Error& error) {
    if (error.status != Status::unsupported && error.status != Status::build_failed) throw;
    pass_over(candidate, error.what());
    return nullptr;
  }

  void pass_over(const Candidate& candidate, const std::string& reason) {
    const std::string refusal = format("passed over its code for {}: {}", candidate.target.name(), reason);
    refusals_ += '\n' + refusal;
    log += format("{} {}\n", code_->name, refusal);
    trace::line("gpushim", format("{} {}", string_literal(code_->name), split(refusal, '\n').front()));
  }

  void take_kernel(const Signature& kernel, Origin origin) {
    const size_t index = index_of(kernel);
    if (index >= portable_.size()) {
      signatures.push_back(kernel);
      origins_.push_back(std::move(origin));
      return;
    }
    signatures[index] = twin_signature(portable_[index], kernel);
    origins_[index] = std::move(origin);
  }

  std::string describe_images() const {
    std::vector<std::string> targets;
    for (const Image& image : packed_.images) {
      for (const std::string& target : image.targets) {
        if (std::count(targets.begin(), targets.end(), target) == 0) targets.push_back(target);
      }
    }
    return format("the card is sm_{}, and the bundle was packed for {}{}", context_.architecture, join(targets, ", "),
                  refusals_);
  }

  void trace_origins() const {
    for (size_t index = 0; index < origins_.size(); ++index) {
      const Origin& origin = origins_[index];
      const std::string source =
          origin.module == nullptr
              ? "the OpenCL C"
              : format("{}, for {}", string_literal(origin.from.image->name), origin.from.target.name());
      trace::line("gpushim", format("kernel {} of {} comes from {}", string_literal(signatures[index].name),
                                    string_literal(code_->name), source));
    }
  }

  const Context& context_;
  const backend::DeviceInfo& device_;
  const std::shared_ptr<const Code> code_;  // it owns `packed_`
  const Bundle::PackedVariant& packed_;
  const std::vector<Signature> portable_;  // those of the OpenCL C, which come first among the program's
  std::deque<Module> modules_;
  std::unique_ptr<backend::Program> opencl_c_;  // null if no kernel needs it
  std::vector<std::string> globals_;
  std::string refusals_;
  std::mutex mutex_;             // guards the making of kernels
  std::vector<Origin> origins_;  // one for each signature
};

}  // namespace

std::unique_ptr<backend::Program> build_bundle(const Context& context, const backend::DeviceInfo& device,
                                               const std::shared_ptr<const Code>& code, const BuildOptions& options) {
  const Variant variant(options);
  const Bundle::PackedVariant* packed = code->bundle->find(variant);
  if (packed != nullptr && !packed->images.empty()) {
    return std::make_unique<BundleProgram>(context, device, code, *packed, options);
  }
  if (code->bundle->variants.front().images.empty()) return build_opencl_c(context, device, *code, options);

  // The CUDA C++ is not in the bundle, so it cannot be compiled with other options.
  const std::string lack = format("{} was not packed with [{}]", code->name, variant.text());
  if (!code->has_opencl_c()) fail(Status::unsupported, "{}, and has no source to build: pack that variant too", lack);
  auto program = build_opencl_c(context, device, *code, options);
  const std::string note = lack + ", so its OpenCL C runs in place of its CUDA code";
  trace::line("gpushim", note);
  program->log = std::string(trim(note + '\n' + program->log));
  return program;
}

}  // namespace shim::cuda
