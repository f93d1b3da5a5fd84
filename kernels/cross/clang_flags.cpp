#include "kernels/cross/clang_flags.hpp"

#include <map>
#include <set>

#include "support/error.hpp"

namespace shim::cross {

Flags split_flags(std::string_view text) {
  Flags flags;
  for (const std::string_view flag : split(text, ' ')) {
    if (!flag.empty()) flags.emplace_back(flag);
  }
  return flags;
}

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The front end always targets NVPTX, since that is the libclc that gets linked. The -U flags hide this from the
// source.
Flags front_end_flags() {
  constexpr const char* kLanguage =
      "-x cl -cl-std=CL1.2 -cl-no-stdinc -nostdlibinc -U__NVPTX__ -U__PTX__ -U__CUDA_ARCH__ "
      "-O2 -emit-llvm -Xclang "
      "-cl-ext=-all,+cl_khr_fp64,+cl_khr_byte_addressable_store,+cl_khr_global_int32_base_atomics,"
      "+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"
      "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+__cl_clang_variadic_functions";
  return split_flags(kLanguage) + target_flags(Target::ptx);
}

Flags lenient_warning_flags() {
  return split_flags("-Wno-error=incompatible-pointer-types -Wno-error=int-conversion -Wno-error=implicit-int");
}

Flags target_flags(Target target) {
  const Flags host = split_flags("-fPIE -fno-asynchronous-unwind-tables -fno-unwind-tables");
  switch (target) {
    case Target::ptx:
      // By default clang takes the PTX version from any CUDA toolkit that it finds. 6.3 runs on CUDA 10's driver.
      return split_flags(
          "-target nvptx64--nvidiacl -march=sm_50 --cuda-path=/none -Xclang -target-feature -Xclang +ptx63");
    case Target::x86_64: return split_flags("-target x86_64-unknown-linux-gnu -march=x86-64") + host;
    case Target::x86_64_avx2: return split_flags("-target x86_64-unknown-linux-gnu -march=x86-64-v3") + host;
    case Target::x86_64_avx512:
      // LLVM tunes x86-64-v4 for vectors of 256 bits. -mprefer-vector-width would change that only for a source, and
      // not for IR, so the tuning itself is turned off.
      return split_flags(
                 "-target x86_64-unknown-linux-gnu -march=x86-64-v4 -Xclang -target-feature -Xclang -prefer-256-bit") +
             host;
    case Target::aarch64:
      // Windows and macOS reserve the register x18.
      return split_flags("-target aarch64-unknown-linux-gnu -ffixed-x18 -mno-outline-atomics") + host;
  }
  fail(Status::internal_error, "cannot compile for the unknown target {}", uint32_t(target));
}

// Only the flags that OpenCL defines are passed on, since clang's other flags could undo what the passes rely on.
UserFlags::UserFlags(const BuildOptions& options) : correctly_rounded_divide_sqrt(options.math == Math::strict) {
  static const std::set<std::string_view> kPassedOn{"-cl-single-precision-constant",
                                                    "-cl-denorms-are-zero",
                                                    "-cl-mad-enable",
                                                    "-cl-no-signed-zeros",
                                                    "-cl-unsafe-math-optimizations",
                                                    "-cl-finite-math-only",
                                                    "-cl-fast-relaxed-math",
                                                    "-cl-strict-aliasing",
                                                    "-cl-kernel-arg-info",
                                                    "-Werror"};
  // The passes need the optimiser, and the work-groups of a launch always have one size.
  static const std::set<std::string_view> kIgnored{"-cl-opt-disable", "-cl-uniform-work-group-size",
                                                   "-cl-no-subgroup-ifp"};
  static const std::map<std::string_view, int> kVersions{
      {"-cl-std=CL1.1", 110}, {"-cl-std=CL1.2", 120}, {"-cl-std=CL2.0", 200}, {"-cl-std=CL3.0", 300}};
  if (options.math == Math::fast) front_end.emplace_back("-cl-fast-relaxed-math");

  const Flags flags = split_flags(join(options.opencl_flags, " "));
  for (size_t index = 0; index < flags.size(); ++index) {
    const std::string& flag = flags[index];
    if (flag == "-w") {
      hides_warnings = true;
    } else if (flag == "-cl-fp32-correctly-rounded-divide-sqrt") {
      correctly_rounded_divide_sqrt = true;
    } else if (kVersions.contains(flag)) {
      language_version = kVersions.at(flag);
      front_end.push_back(flag);
    } else if (flag == "-D" || flag == "-I") {
      ++index;  // the value follows
      if (index == flags.size()) fail(Status::invalid_argument, "the flag {} has no value", flag);
      front_end.push_back(flag + flags[index]);
    } else if (flag.starts_with("-D") || flag.starts_with("-I") || kPassedOn.contains(flag)) {
      front_end.push_back(flag);
    } else if (!kIgnored.contains(flag)) {
      fail(Status::unsupported, "the flag {} is not part of OpenCL C, so only an OpenCL driver could take it",
           string_literal(flag));
    }
  }
}

}  // namespace shim::cross
