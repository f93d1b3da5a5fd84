#include "kernels/cross/compiler.hpp"

#include "kernels/cross/clang_flags.hpp"
#include "kernels/cross/clang_runner.hpp"
#include "kernels/cross/entry_points/entry_points.hpp"
#include "kernels/cross/fingerprint.hpp"
#include "kernels/cross/front_end.hpp"
#include "kernels/cross/host_code.hpp"
#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/toolchain.hpp"
#include "support/error.hpp"

namespace shim::cross {
namespace {

constexpr const char* kOnlyOptimize = " -emit-llvm";
constexpr const char* kOnlyGenerateCode = " -Xclang -disable-llvm-passes";

// Fails with unsupported if every kernel is refused.
KernelInfos runnable_kernels(const KernelInfos& kernels) {
  KernelInfos runnable;
  for (const KernelInfo& info : kernels) {
    if (info.kernel.refusal.empty()) runnable.push_back(info);
  }
  if (runnable.empty() && !kernels.empty()) {
    fail(Status::unsupported, "{}{}", describe_refusal(kernels.front().kernel),
         kernels.size() > 1 ? ". No other kernel can run either" : "");
  }
  return runnable;
}

// One source, compiled for one target. run() lists the stages.
class Compilation {
 public:
  Compilation(const Source& source, const BuildOptions& options, Target target)
      : clang_(target),
        source_(source),
        for_host_(target != Target::ptx),
        forbids_implicit_floats_(!for_host_ && clang_.toolchain.major >= 18),
        user_flags_(options) {}

  Compiled run(Slices slices) {
    start_later_clangs();
    auto [module, features, log] = run_front_end(clang_, source_, user_flags_);
    KernelInfos all_kernels = describe_kernels(module);
    passes::refuse_kernels(module, all_kernels, for_host_);
    KernelInfos kernels = runnable_kernels(all_kernels);
    prepare_for_inlining(module, kernels);

    module = inline_and_optimize(module);
    passes::bind_work_item_state(module, kernels);
    passes::bind_images(module, kernels);
    passes::bind_address_spaces(module, kernels);
    if (features.opencl_2) passes::keep_null_pointers(module);
    passes::analyze_kernels(module, kernels);
    if (for_host_ || slices == Slices::never) {
      for (KernelInfo& info : kernels) info.kernel.takes_slices = false;
    }

    Compiled compiled;
    compiled.target = clang_.target;
    compiled.code = for_host_ ? generate_host_code(clang_, std::move(module), kernels)
                              : generate_ptx(std::move(module), kernels, features);
    if (!user_flags_.hides_warnings) compiled.log = log;
    auto next_runnable = kernels.begin();
    for (KernelInfo& info : all_kernels) {
      if (info.kernel.refusal.empty()) {
        info = std::move(*next_runnable);
        ++next_runnable;
      }
      compiled.kernels.push_back(std::move(info.kernel));
    }
    return compiled;
  }

 private:
  // Vectorising and partial unrolling are left to code generation, which also sees the work-item loop.
  std::string inlining_flags() const {
    const std::string flags =
        "-S -emit-llvm -O3 -fno-vectorize -fno-slp-vectorize -mllvm -unroll-runtime=false "
        "-mllvm -unroll-allow-partial=false";
    // A call that is left must be made for each lane of a vector in turn, so the host inlines ten times as much.
    return for_host_ ? flags + " -mllvm -inline-threshold=2500" : flags;
  }

  std::string ptx_flags() const {
    // Without -ffp-contract=on, the back end would fuse operations that the source keeps apart.
    const std::string flags = "-S -O3 -ffp-contract=on";
    // This divides to within 2 ulp, which is enough for OpenCL.
    return user_flags_.correctly_rounded_divide_sqrt ? flags : flags + " -mllvm -nvptx-prec-divf32=1";
  }

  // These are the runs that most kernels need. A run with other flags starts its own clang.
  void start_later_clangs() const {
    clang_.start_ahead(inlining_flags());
    if (for_host_) {
      clang_.start_ahead(kHostCodeFlags);
    } else if (forbids_implicit_floats_) {
      clang_.start_ahead(ptx_flags() + kOnlyOptimize);
      clang_.start_ahead(ptx_flags() + kOnlyGenerateCode);
    } else {
      clang_.start_ahead(ptx_flags());
    }
  }

  void prepare_for_inlining(ir::Module& module, KernelInfos& kernels) const {
    passes::remove_unreachable_symbols(module, kernels);
    passes::prepare_images(module);
    passes::check_symbols(module);
    passes::lower_printf(module, for_host_);
    passes::let_integer_builtins_wrap(module);
    if (for_host_) passes::saturate_builtin_conversions(module);
    passes::make_portable(module, kernels, for_host_);
    if (for_host_) passes::guard_divisions(module);
    if (for_host_) passes::round_halves_once(module);
    passes::add_work_item_functions(module, kernels);
  }

  ir::Module inline_and_optimize(const ir::Module& module) const {
    std::string text = module.text();
    if (forbids_implicit_floats_) text = passes::forbid_implicit_floats(text);
    ir::Module optimized(clang_.run_on_ir(text, inlining_flags()), "b.");
    // LLVM drops the types that it no longer uses, but the entry points still need those of the kernels' parameters.
    optimized.types.insert(module.types.begin(), module.types.end());
    return optimized;
  }

  std::string generate_ptx(ir::Module module, const KernelInfos& kernels, const Features& features) const {
    passes::use_gpu_barriers(module);
    passes::mask_rotation_counts(module);
    passes::divide_halves_exactly(module);
    std::string flags = ptx_flags();
    if (features.fp16 && passes::computes_in_half(module)) flags += " -march=sm_53";
    if (!user_flags_.correctly_rounded_divide_sqrt) passes::use_approximate_sqrt(module);
    const std::string text = with_ptx_entry_points(std::move(module), kernels);
    if (!forbids_implicit_floats_) return clang_.run_on_ir(text, flags);

    // The optimiser needs the attribute and the back end must not see it, so they run apart.
    const std::string optimized = clang_.run_on_ir(passes::forbid_implicit_floats(text), flags + kOnlyOptimize);
    return clang_.run_on_ir(passes::allow_implicit_floats(optimized), flags + kOnlyGenerateCode);
  }

  const ClangRunner clang_;
  const Source& source_;
  const bool for_host_;
  const bool forbids_implicit_floats_;  // see passes::forbid_implicit_floats()
  const UserFlags user_flags_;
};

}  // namespace

const char* name_of(Target target) {
  switch (target) {
    case Target::ptx: return "ptx";
    case Target::x86_64: return "x86-64";
    case Target::x86_64_avx2: return "x86-64-avx2";
    case Target::x86_64_avx512: return "x86-64-avx512";
    case Target::aarch64: return "aarch64";
  }
  return "an unknown target";
}

std::string describe_refusal(const Kernel& kernel) {
  return format("the kernel {} cannot run: {}", kernel.signature.name, kernel.refusal);
}

std::string compiler_identity() { return require_toolchain().identity + '\n' + kFingerprint; }

Compiled compile(const Source& source, const BuildOptions& options, Target target, Slices slices) {
  Compilation compilation(source, options, target);
  try {
    return compilation.run(slices);
  } catch (const Error& error) {
    fail(error.status, "{} did not compile: {}", source.name, error.what());
  }
}

}  // namespace shim::cross
