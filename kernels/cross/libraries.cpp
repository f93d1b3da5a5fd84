#include "kernels/cross/libraries.hpp"

#include <algorithm>

#include "embedded/kBuiltins.hpp"
#include "embedded/kCommonLibclc.hpp"
#include "embedded/kFp16Builtins.hpp"
#include "embedded/kImageBuiltins.hpp"
#include "embedded/kOpencl2Builtins.hpp"
#include "embedded/kOverloadMacros.hpp"
#include "embedded/kPrelude.hpp"
#include "embedded/kSubGroupBuiltins.hpp"
#include "support/text.hpp"

namespace shim::cross {
namespace {

// Clang ignores a feature that the language's version does not have.
constexpr const char* kImageFlags =
    "-D__IMAGE_SUPPORT__=1 -Xclang "
    "-cl-ext=+cl_khr_3d_image_writes,+__opencl_c_images,+__opencl_c_3d_image_writes,+__opencl_c_read_write_images";
constexpr const char* kFp16Flags = "-Xclang -cl-ext=+cl_khr_fp16";
// Clang 14 knows only cl_khr_subgroups, and only from OpenCL C 2.0 on. Its header declares the functions of any
// extension whose macro is defined, but it warns about the pragma that enables one.
constexpr const char* kSubGroupFlags =
    "-Xclang -cl-ext=+cl_khr_subgroups,+__opencl_c_subgroups -Wno-ignored-pragmas -Dcl_khr_subgroups "
    "-Dcl_khr_subgroup_extended_types -Dcl_khr_subgroup_shuffle -Dcl_khr_subgroup_shuffle_relative "
    "-Dcl_khr_subgroup_ballot -Dcl_khr_subgroup_non_uniform_vote -Dcl_khr_subgroup_non_uniform_arithmetic "
    "-Dcl_khr_subgroup_clustered_reduce -Dcl_intel_required_subgroup_size";
// The library has this extension's functions for buffers but not those for images, so sources do not see its macro.
constexpr const char* kIntelSubGroups = "cl_intel_subgroups";
// Clang 14 leaves the last three to the header, which defines them only for OpenCL C 2.0. Pipes, enqueueing and
// program-scope variables are here so that a kernel with them can be refused by name; prelude.cl takes their macros
// away again.
constexpr const char* kOpencl2Flags =
    "-Xclang -cl-ext=+__opencl_c_fp64,+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables,"
    "+__opencl_c_pipes,+__opencl_c_device_enqueue,+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst "
    "-D__opencl_c_atomic_scope_device -D__opencl_c_atomic_scope_all_devices "
    "-D__opencl_c_work_group_collective_functions";

// passes/refusals.cpp knows their functions.
constexpr const char* kMissingExtensions =
    "cl_khr_depth_images cl_khr_gl_msaa_sharing cl_khr_mipmap_image cl_khr_mipmap_image_writes cl_khr_extended_bit_ops "
    "cl_khr_subgroup_rotate cl_intel_subgroups_short cl_amd_media_ops cl_amd_media_ops2";

// Whether the compiler may come across that text.
bool may_mention(const Source& source, const UserFlags& flags, std::string_view text) {
  const auto in_flag = [&](const std::string& flag) { return flag.starts_with("-I") || contains(flag, text); };
  return source.may_contain(text) || std::any_of(flags.front_end.begin(), flags.front_end.end(), in_flag);
}

template <const auto& kFiles>
std::string text_with_macros() {
  return inflate_all(kOverloadMacros) + inflate_all(kFiles);
}

}  // namespace

Features::Features(const Source& source, const UserFlags& flags) : opencl_2(flags.language_version >= 200) {
  const auto mentions = [&](std::string_view text) { return may_mention(source, flags, text); };
  images = mentions("image") || mentions("IMAGE");
  fp16 = mentions("cl_khr_fp16");

  const bool may_paste_names = mentions("##") && mentions("group");
  work_group_functions = opencl_2 && (mentions("work_group_") || may_paste_names);
  may_need_sub_groups = mentions("sub_group") || may_paste_names;
  // OpenCL C 1.2 does not reserve the names of the sub-group functions. If a source has overloads of its own, ours
  // could silently win over them. So unless it names an extension, it is first tried without ours.
  const bool may_have_overloads = !opencl_2 && mentions("overloadable");
  sub_groups = mentions("subgroup") || (mentions("sub_group") && !may_have_overloads);
}

std::vector<Features> fallbacks_for(const Features& features) {
  std::vector<Features> fallbacks;
  const auto add_with = [&](bool Features::*feature, bool value) { fallbacks.emplace_back(features).*feature = value; };
  if (!features.sub_groups && features.may_need_sub_groups) add_with(&Features::sub_groups, true);
  add_with(&Features::missing_extensions, true);
  // A source may define for itself what an extension would declare.
  if (features.sub_groups && !features.opencl_2) add_with(&Features::sub_groups, false);
  if (features.fp16) add_with(&Features::fp16, false);
  return fallbacks;
}

// A library has its overloads for half only if the source may use them.
std::vector<Library> libraries_for(const Features& features) {
  const Flags halves = split_flags(features.fp16 ? kFp16Flags : "");
  const Flags opencl_2 = split_flags("-cl-std=CL2.0") + split_flags(kOpencl2Flags) + split_flags(kSubGroupFlags);
  std::vector<Library> libraries;
  // This one has the work-group functions of OpenCL C 2.0 too.
  if (features.sub_groups || features.work_group_functions) {
    const Flags intel{format("-D{}", kIntelSubGroups)};
    libraries.push_back({"sub-groups", text_with_macros<kSubGroupBuiltins>, opencl_2 + intel + halves});
  }
  if (features.opencl_2) libraries.push_back({"opencl-2", text_with_macros<kOpencl2Builtins>, opencl_2});
  if (features.images) {
    // Only OpenCL C 2.0 has read_write images.
    const Flags language = features.opencl_2 ? opencl_2 : Flags{};
    libraries.push_back({"images", text_with_macros<kImageBuiltins>, language + split_flags(kImageFlags) + halves});
  }
  if (features.fp16) libraries.push_back({"fp16", text_with_macros<kFp16Builtins>, halves});
  libraries.push_back({"core", text_with_macros<kBuiltins>, {}});
  return libraries;
}

// Libclc's functions are linkonce_odr, so the linker takes only those that are called.
Library common_part_of(const Path& libclc) {
  return {"common-libclc",
          text_with_macros<kCommonLibclc>,
          {"-w", "-Xclang", "-mlink-bitcode-file", "-Xclang", text_of(libclc)}};
}

// For OpenCL C 3.0, clang 14's header does not compile without images.
Flags feature_flags(const Features& features) {
  return split_flags(features.images || features.opencl_2 ? kImageFlags : "") +
         split_flags(features.fp16 ? kFp16Flags : "") + split_flags(features.sub_groups ? kSubGroupFlags : "") +
         split_flags(features.opencl_2 ? kOpencl2Flags : "") +
         split_flags(features.missing_extensions ? "-Xclang -cl-ext=+cl_khr_gl_msaa_sharing" : "");  // for its types
}

std::string prelude_for(const Features& features, const UserFlags& flags) {
  Flags header_only = split_flags(features.missing_extensions ? kMissingExtensions : "");
  if (features.sub_groups) header_only.emplace_back(kIntelSubGroups);
  std::string text = kPrelude;
  for (const std::string& macro : header_only) text = format("#define {0} 1\n{1}#undef {0}\n", macro, text);
  // A flag such as -Dvalue=1 would also replace the header's parameter of that name.
  for (const std::string& flag : flags.front_end) {
    if (!flag.starts_with("-D")) continue;
    const std::string name = flag.substr(2, flag.find_first_not_of("_abcdefghijklmnopqrstuvwxyz", 2) - 2);
    const bool is_whole_name = flag.size() == 2 + name.size() || flag[2 + name.size()] == '=';
    if (name.empty() || !is_whole_name || name.starts_with("cl_") || name.starts_with('_')) continue;
    text = format("#pragma push_macro(\"{0}\")\n#undef {0}\n{1}#pragma pop_macro(\"{0}\")\n", name, text);
  }
  return text;
}

}  // namespace shim::cross
