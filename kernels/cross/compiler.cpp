#include "kernels/cross/compiler.hpp"

#include <algorithm>
#include <optional>

#include "kernels/cross/clang_flags.hpp"
#include "kernels/cross/clang_runner.hpp"
#include "kernels/cross/entry_points/entry_points.hpp"
#include "kernels/cross/fingerprint.hpp"
#include "kernels/cross/host_code.hpp"
#include "kernels/cross/libraries.hpp"
#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/toolchain.hpp"
#include "support/cache.hpp"
#include "support/error.hpp"

namespace shim::cross {
namespace {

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
        user_flags_(options),
        features_(source, user_flags_) {}

  Compiled run(Slices slices) {
    ir::Module module(run_front_end_with_fallbacks(), "a.");
    KernelInfos all_kernels = describe_kernels(module);
    passes::refuse_kernels(module, all_kernels, for_host_);
    KernelInfos kernels = runnable_kernels(all_kernels);
    prepare_for_inlining(module, kernels);

    module = inline_and_optimize(module);
    passes::bind_work_item_state(module, kernels);
    passes::bind_images(module, kernels);
    passes::bind_address_spaces(module, kernels);
    if (features_.opencl_2) passes::keep_null_pointers(module);
    passes::analyze_kernels(module, kernels);
    if (for_host_ || slices == Slices::never) {
      for (KernelInfo& info : kernels) info.kernel.takes_slices = false;
    }

    Compiled compiled;
    compiled.target = clang_.target;
    compiled.code =
        for_host_ ? generate_host_code(clang_, std::move(module), kernels) : generate_ptx(std::move(module), kernels);
    if (!user_flags_.hides_warnings) compiled.log = front_end_log_;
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
  // Writes the library as LLVM bitcode, and returns the file's path.
  std::string write_bitcode(const Library& library) const {
    const Flags own_flags = library.flags + Flags{for_host_ ? "-DGPUSHIM_HOST" : "-DGPUSHIM_PTX"};
    const Flags flags =
        front_end_flags() + split_flags("-c -include opencl-c.h -Xclang -disable-llvm-passes") + own_flags;
    const std::string key = cache::key_of({"built-ins", library.name, compiler_identity(), join(own_flags, " ")});
    const std::string bitcode =
        cache::find_or_make(key, [&] { return clang_.run(flags, "library.cl", library.text()); });
    return clang_.temp_dir.put(format("{}.bc", library.name), bitcode);
  }

  // Where two libraries define a function, the first one wins, so gpushim's built-ins replace libclc's.
  Flags builtin_link_flags() const {
    Flags flags;
    // An older libclc spells the same data layout differently, and a newer one the same target.
    if (clang_.toolchain.major >= 15) flags.emplace_back("-Wno-linker-warnings");
    const auto link = [&](const std::string& path) {
      flags = flags + Flags{"-Xclang", "-mlink-builtin-bitcode", "-Xclang", path};
    };
    for (const Library& library : libraries_for(features_)) link(write_bitcode(library));
    link(text_of(clang_.toolchain.libclc));
    return flags;
  }

  // Writes the source's headers to the temporary folder, and returns the -I flags.
  Flags write_headers() const {
    for (const Source::Header& header : source_.headers) {
      // The user chooses the names of in-memory headers, and one that leads out of the folder must not be written.
      const Path name = path_of(header.name).lexically_normal();
      const bool stays_inside = !name.empty() && !name.has_root_path() && *name.begin() != "..";
      if (stays_inside) clang_.temp_dir.put("headers" / name, header.text);
    }
    Flags flags{"-I" + text_of(clang_.temp_dir.folder / "headers")};
    for (const Path& folder : source_.folders) flags.push_back("-I" + text_of(folder));
    return flags;
  }

  // Returns unoptimised IR, with the built-in functions that it calls linked in.
  std::string run_front_end() {
    const Flags& from_user = user_flags_.front_end;
    Flags flags =
        front_end_flags() + split_flags("-S -cl-kernel-arg-info -fdiscard-value-names -Xclang -disable-llvm-passes");
    // Sources test this macro before they use a later language, so it claims no more than the build asks for.
    flags.push_back(format("-D__OPENCL_VERSION__={}", std::max(user_flags_.language_version, 120)));
    const std::string prelude = clang_.temp_dir.put("prelude.h", prelude_for(features_, user_flags_));
    flags = flags + feature_flags(features_) + Flags{"-include", prelude};
    if (std::count(from_user.begin(), from_user.end(), "-Werror") == 0) flags = flags + lenient_warning_flags();
    flags = flags + builtin_link_flags();
    flags = flags + write_headers();
    return clang_.run(flags + from_user, "source/main.cl", source_.text, &front_end_log_);
  }

  // A source that clang refuses may still be right, with other declarations. If none helps, the first error stands.
  std::string run_front_end_with_fallbacks() {
    try {
      return run_front_end();
    } catch (const Error& error) {
      if (error.status != Status::build_failed) throw;
      const Features first = features_;
      for (const Features& fallback : fallbacks_for(first)) {
        features_ = fallback;
        const std::optional<std::string> text = try_front_end();
        if (!text) continue;
        const bool drops_fp16 = first.fp16 && !fallback.fp16;
        if (drops_fp16 || (first.sub_groups && !fallback.sub_groups)) {
          front_end_log_ += format("warning: it was built without {}. Otherwise {}",
                                   drops_fp16 ? "cl_khr_fp16" : "sub-groups", error.what());
        }
        return *text;
      }
      throw;
    }
  }

  std::optional<std::string> try_front_end() try { return run_front_end(); } catch (const Error& error) {
    if (error.status != Status::build_failed) throw;
    return std::nullopt;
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
    // Vectorising and partial unrolling are left to code generation, which also sees the work-item loop.
    constexpr const char* kFlags =
        "-S -emit-llvm -O3 -fno-vectorize -fno-slp-vectorize -mllvm -unroll-runtime=false "
        "-mllvm -unroll-allow-partial=false";
    std::string text = module.text();
    if (forbids_implicit_floats_) text = passes::forbid_implicit_floats(text);
    ir::Module optimized(clang_.run_on_ir(text, kFlags), "b.");
    // LLVM drops the types that it no longer uses, but the entry points still need those of the kernels' parameters.
    optimized.types.insert(module.types.begin(), module.types.end());
    return optimized;
  }

  std::string generate_ptx(ir::Module module, const KernelInfos& kernels) const {
    passes::use_gpu_barriers(module);
    passes::mask_rotation_counts(module);
    passes::divide_halves_exactly(module);
    // Without -ffp-contract=on, the back end would fuse operations that the source keeps apart.
    std::string flags = "-S -O3 -ffp-contract=on";
    if (features_.fp16 && passes::computes_in_half(module)) flags += " -march=sm_53";
    if (!user_flags_.correctly_rounded_divide_sqrt) {
      passes::use_approximate_sqrt(module);
      flags += " -mllvm -nvptx-prec-divf32=1";  // division to within 2 ulp, which is enough for OpenCL
    }
    const std::string text = with_ptx_entry_points(std::move(module), kernels);
    if (!forbids_implicit_floats_) return clang_.run_on_ir(text, flags);

    // The optimiser needs the attribute and the back end must not see it, so they run apart.
    const std::string optimized = clang_.run_on_ir(passes::forbid_implicit_floats(text), flags + " -emit-llvm");
    return clang_.run_on_ir(passes::allow_implicit_floats(optimized), flags + " -Xclang -disable-llvm-passes");
  }

  const ClangRunner clang_;
  const Source& source_;
  const bool for_host_;
  const bool forbids_implicit_floats_;  // see passes::forbid_implicit_floats()
  const UserFlags user_flags_;
  Features features_;
  std::string front_end_log_;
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
