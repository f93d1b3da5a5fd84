#include "backends/opencl/missing_features.hpp"

#include <algorithm>

#include "backends/opencl/build_log.hpp"
#include "kernels/source/opencl_types.hpp"

namespace shim::opencl {
namespace {

constexpr std::string_view kFp16 = "cl_khr_fp16", kImages = "__opencl_c_images", kSubGroups = "cl_khr_subgroups";

struct FeatureNames {
  std::string_view feature;
  std::string_view prefixes;  // of the names that it adds, with spaces between
  bool is_of_opencl_c_2 = false;
};

// The first row that has a name's prefix decides.
constexpr FeatureNames kFeatureNames[] = {
    {kFp16, "convert_half as_half HALF_ read_imageh write_imageh"},
    {kImages, "image1d_ image2d_ image3d_ sampler_t read_image write_image get_image_"},
    {"cl_intel_subgroups", "intel_sub_group_"},
    {"cl_khr_subgroup_shuffle_relative", "sub_group_shuffle_up sub_group_shuffle_down"},
    {"cl_khr_subgroup_shuffle", "sub_group_shuffle"},
    {"cl_khr_subgroup_ballot",
     "sub_group_ballot sub_group_inverse_ballot sub_group_broadcast_first sub_group_non_uniform_broadcast "
     "get_sub_group_eq_ get_sub_group_g get_sub_group_le_ get_sub_group_lt_"},
    {"cl_khr_subgroup_non_uniform_vote", "sub_group_elect sub_group_non_uniform_a"},
    {"cl_khr_subgroup_non_uniform_arithmetic", "sub_group_non_uniform_"},
    {"cl_khr_subgroup_rotate", "sub_group_rotate sub_group_clustered_rotate"},
    {"cl_khr_subgroup_clustered_reduce", "sub_group_clustered_"},
    {kSubGroups, "sub_group_ get_sub_group_ get_max_sub_group_ get_num_sub_groups get_enqueued_num_sub_groups"},
    {"__opencl_c_work_group_collective_functions",
     "work_group_all work_group_any work_group_broadcast work_group_reduce_ work_group_scan_", true},
    {"__opencl_c_generic_address_space", "generic __generic to_global to_local to_private get_fence", true},
    {"__opencl_c_atomic_order_seq_cst",
     "memory_order_seq_cst atomic_fetch_ atomic_load atomic_store atomic_exchange atomic_compare_ atomic_flag_", true},
    {"__opencl_c_atomic_order_acq_rel", "memory_order_acq memory_order_release", true},
    {"__opencl_c_atomic_scope_device", "memory_scope_device", true},
    {"__opencl_c_atomic_scope_all_devices", "memory_scope_all_", true},
    {"__opencl_c_pipes", "pipe read_pipe write_pipe reserve_id_t", true},
    {"__opencl_c_device_enqueue", "enqueue_kernel get_default_queue ndrange_ queue_t clk_event_t", true}};

// Errors that name no type or function, but are about a feature of OpenCL C 2.0.
constexpr std::pair<std::string_view, std::string_view> kFeaturePhrases[] = {
    {"__opencl_c_generic_address_space", "changes address space"},
    {"__opencl_c_generic_address_space", "no matching function for call to '_cl_atomic_"},  // PoCL's, in OpenCL C 2.0
    {"__opencl_c_program_scope_global_variables", "must reside in constant address space"},
    {"__opencl_c_read_write_images", "access qualifier 'read_write'"},
    {"__opencl_c_read_write_images", "access qualifier '__read_write'"}};

// What an OpenCL 3.0 driver lists in CL_DEVICE_OPENCL_C_FEATURES.
bool lists_feature(const Context& context, std::string_view feature) {
  const auto& get_info = context.cl.clGetDeviceInfo;
  size_t size = 0;
  if (get_info(context.device, CL_DEVICE_OPENCL_C_FEATURES, 0, nullptr, &size) != CL_SUCCESS) return false;
  std::vector<cl_name_version> features(size / sizeof(cl_name_version));
  if (get_info(context.device, CL_DEVICE_OPENCL_C_FEATURES, size, features.data(), nullptr) != CL_SUCCESS) return false;
  return std::any_of(features.begin(), features.end(), [&](const cl_name_version& one) { return one.name == feature; });
}

bool has_feature(const Context& context, std::string_view feature) {
  if (feature == kImages) return context.info.images;
  if (feature == kSubGroups) return context.info.subgroups;
  if (feature.starts_with("cl_")) return contains(' ' + context.extensions + ' ', format(" {} ", feature));
  // OpenCL 2 has every feature that OpenCL 3.0 made optional.
  return context.info.architecture.starts_with("OpenCL 2.") || lists_feature(context, feature);
}

// A linker reports a mangled name, and PoCL puts a prefix on many.
std::string_view without_mangling(std::string_view name) {
  if (name.starts_with("_Z")) name.remove_prefix(std::min(name.find_first_not_of("0123456789", 2), name.size()));
  return name.starts_with("_cl_") ? name.substr(4) : name;
}

// The feature that adds that name, or "".
std::string_view feature_of_name(std::string_view name, bool is_opencl_c_2) {
  if (name.find_first_of(".:/") != std::string_view::npos) return "";  // it is a file's
  if (name.starts_with("cl_khr_") || name.starts_with("cl_intel_") || name.starts_with("__opencl_c_")) return name;
  const auto layout = opencl_types::built_in(name);
  if (layout && layout->element == Type::f16) return kFp16;
  for (const FeatureNames& row : kFeatureNames) {
    if (row.is_of_opencl_c_2 && !is_opencl_c_2) continue;
    for (const std::string_view prefix : split(row.prefixes, ' ')) {
      if (name.starts_with(prefix)) return row.feature;
    }
  }
  return "";
}

}  // namespace

std::string_view missing_feature_in(std::string_view log, const Context& context, bool is_opencl_c_2) {
  for (const std::string_view message : error_messages_in(log)) {
    for (const std::string_view word : words_of_message(message)) {
      const std::string_view feature = feature_of_name(without_mangling(word), is_opencl_c_2);
      if (!feature.empty() && !has_feature(context, feature)) return feature;
    }
    for (const auto& [feature, phrase] : kFeaturePhrases) {
      if (is_opencl_c_2 && contains(message, phrase) && !has_feature(context, feature)) return feature;
    }
  }
  return "";
}

}  // namespace shim::opencl
