// The pass that finds the kernels that a target cannot run.
#include <algorithm>
#include <array>

#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/passes/sub_groups.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

struct MissingFeature {
  const char* name;
  const char* prefixes;  // the name of each of its functions starts with one of these
};

// Clang declares these functions, and no library defines them. Those with two underscores are what it calls for its
// own built-ins, such as read_pipe.
constexpr std::array kMissingFeatures{
    MissingFeature{"pipes",
                   "__read_pipe __write_pipe __get_pipe_ __reserve_ __commit_ __work_group_ __sub_group_ "
                   "is_valid_reserve_id"},
    MissingFeature{"enqueueing from a kernel",
                   "__enqueue_kernel __get_kernel_ enqueue_marker get_default_queue ndrange_ retain_event "
                   "release_event create_user_event is_valid_event set_user_event_status capture_event_profiling_info"},
    MissingFeature{"depth, multi-sample or mipmapped images", "read_image write_image get_image_"},
    MissingFeature{"an extension", "sub_group_ intel_sub_group_ amd_ bitfield_ bit_reverse"}};

constexpr const char* kOnlyOnDrivers = "which gpushim does not provide on CUDA or the host";

// The feature that the undefined function belongs to, or null.
const char* missing_feature_of(const std::string& symbol) {
  const bool is_built_in = symbol.starts_with("@_Z") || symbol.starts_with("@__");
  if (!is_built_in) return nullptr;
  const std::string name = name_in_source(symbol);
  for (const MissingFeature& feature : kMissingFeatures) {
    for (const std::string_view prefix : split(feature.prefixes, ' ')) {
      if (name.starts_with(prefix)) return feature.name;
    }
  }
  return nullptr;
}

bool needs_nvidia_gpu(const std::string& name, const ir::Symbol& symbol) {
  return name.starts_with("@llvm.nvvm.") || (symbol.is_function && symbol.has(" asm "));
}

// These two return "" if the target can run it.
std::string reason_in_symbol(const std::string& name, const ir::Symbol& symbol, bool for_host) {
  if (const char* feature = symbol.is_defined ? nullptr : missing_feature_of(name)) {
    return format("it calls {}, and so needs {}, {}", name_in_source(name), feature, kOnlyOnDrivers);
  }
  // Each of the host's threads has its own copy of a program's variables, so work-groups could not share one.
  if (symbol.is_defined && !symbol.variable_type(1).empty()) {
    return format("it uses {}, a program-scope variable that is not constant, {}", name_in_source(name),
                  kOnlyOnDrivers);
  }
  if (for_host && needs_nvidia_gpu(name, symbol)) {
    return format("{} needs NVIDIA's own instructions, which the host cannot run", name_in_source(name));
  }
  return "";
}

std::string reason_in_kernel(const ir::Module& module, const KernelInfo& info, bool for_host) {
  for (const Parameter& parameter : info.kernel.signature.parameters) {
    if (parameter.type == Type::native && !parameter.is_sampler && parameter.image.kind == ImageKind::none) {
      return format("its parameter {} has the type {}, {}", parameter.name, parameter.type_name, kOnlyOnDrivers);
    }
  }
  const std::set<std::string> reached = module.reachable_from({info.function});
  for (const std::string& name : reached) {
    std::string reason = reason_in_symbol(name, module.symbols.at(name), for_host);
    if (!reason.empty()) return reason;
  }
  // This comes last, since enqueue_kernel takes a block and is the better cause to name.
  const auto is_block = [](const std::string& name) {
    return name.starts_with("@__") && contains(name, "block_invoke");
  };
  return std::any_of(reached.begin(), reached.end(), is_block) ? format("it uses a block, {}", kOnlyOnDrivers) : "";
}

}  // namespace

void refuse_kernels(const ir::Module& module, KernelInfos& kernels, bool for_host) {
  for (KernelInfo& info : kernels) {
    info.kernel.refusal = sub_group_refusal(module, info);
    if (info.kernel.refusal.empty()) info.kernel.refusal = reason_in_kernel(module, info, for_host);
  }
}

}  // namespace shim::cross::passes
