#include "kernels/cross/vectorizer/vectorizer.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/cross/passes/sub_groups.hpp"
#include "kernels/cross/vectorizer/steps.hpp"
#include "kernels/cross/work_item_state.hpp"
#include "support/error.hpp"
#include "support/settings.hpp"
#include "support/trace/trace.hpp"

namespace shim::cross {
namespace vectorizer {
namespace {

// Every lane has its own copy of the private variables, and every vector its own frame.
constexpr uint64_t kMaxPrivateBytes = 4 << 10;
constexpr uint64_t kMaxFrameBytes = 64 << 10;
// A mask with fewer lanes would not fill a byte.
constexpr uint64_t kMinLanes = 8;
// With AVX2, an access has a plain, a masked and a rare path. LLVM takes quadratic time over thousands of those
// branches, so a kernel with more accesses than this does without the masked path.
constexpr int64_t kMaxAccessesWithThreePaths = 512;

// AVX2 has gathers too, but on many processors they are slower than a load for each lane.
VectorUnit vector_unit_of(Target target) {
  if (target == Target::x86_64_avx512)
    return {.lanes = 16, .register_bits = 512, .min_masked_access = 1, .min_gather = 4, .has_mask_registers = true};
  if (target == Target::x86_64_avx2) return {.lanes = 8, .register_bits = 256, .min_masked_access = 4};
  // With no masked instructions, the estimate is often twice too high.
  return {.lanes = 8, .register_bits = 128, .min_speedup = 2};
}

void refuse_by_features(const ir::Module& module, const KernelInfo& info) {
  const auto is_image = [](const Parameter& parameter) { return parameter.image.access != ImageAccess::none; };
  if (std::ranges::any_of(info.kernel.signature.parameters, is_image)) throw NotVectorized{"it takes an image"};
  const std::string own_name = info.work_item_function();
  for (const std::string& name : module.reachable_from({own_name})) {
    if (name == passes::kConverge || name == passes::kFrames || name == passes::kItem) {
      throw NotVectorized{"it has sub-group or work-group functions"};
    }
    // Each work-item's lines would no longer stay together.
    if (name == "@vprintf") throw NotVectorized{"it calls printf"};
    const ir::Symbol& symbol = module.symbols.at(name);
    const bool is_callee = symbol.is_function && symbol.is_defined && name != own_name;
    const auto has = [&](const char* text) { return symbol.has(text); };
    if (is_callee && std::ranges::any_of(std::array{"atomic", "cmpxchg", "volatile", "fence "}, has)) {
      throw NotVectorized{"a function that is not inlined may wait for a lock"};
    }
  }
}

int64_t count_accesses(const ScalarCode& code) {
  int64_t count = 0;
  for (const Block& block : code.blocks) count += std::ranges::count_if(block.operations, &Operation::is_access);
  return count;
}

// Returns the estimated speed-up.
double replace_work_item_function(ir::Module& module, KernelInfo& info, VectorUnit unit, Vectorizing setting) {
  refuse_by_features(module, info);
  const uint64_t required_width = info.kernel.signature.required_local[0];
  const uint64_t used_lanes = required_width == 0 ? unit.lanes : std::min(required_width, unit.lanes);
  unit.lanes = std::max(std::bit_ceil(used_lanes), kMinLanes);

  ScalarCode code = scalarize(module, info);
  uint64_t private_bytes = 0;
  for (const PrivateVariable& variable : code.private_variables) private_bytes += variable.size;
  if (private_bytes > kMaxPrivateBytes) throw NotVectorized{"its private arrays are large"};
  remove_dead_code(code);
  if (!unit.has_mask_registers && count_accesses(code) > kMaxAccessesWithThreePaths) {
    unit.min_masked_access = VectorUnit::kNever;
  }
  interleave_private_arrays(code, unit);
  order_blocks(code);
  keep_values_of_loops(code);
  const Divergence divergence = analyze_divergence(code, unit);
  refuse_locks(code, divergence);
  const double speedup = estimate_speedup(code, divergence, unit, used_lanes);
  if (speedup < unit.min_speedup && setting != Vectorizing::always) {
    throw NotVectorized{format("the estimated speed-up is only {:.2f}", speedup)};
  }

  const VectorCode vector_code = write_vector_code(code, divergence, unit);
  if (vector_code.frame_bytes > kMaxFrameBytes) throw NotVectorized{"it keeps too much across a barrier"};
  info.keeps_scalar_code = !code.has_barrier() && setting != Vectorizing::always && gathers_in_a_loop(code, divergence);
  if (info.keeps_scalar_code) {
    ir::Symbol& scalar = module.symbols[info.scalar_function()];
    scalar = module.symbols.at(info.work_item_function());
    scalar.rename({{info.work_item_function(), info.scalar_function()}});
  }
  const ir::Lines inputs(info.inputs.begin() + 2, info.inputs.end());  // all but the frames and the index
  module.add(format("define i1 {}(i8* %first_frame, i8* %frame, i1 %is_first_round, i32 %items, {}) {{\n{}}}\n{}",
                    info.work_item_function(), join(inputs, ", "), vector_code.body, vector_code.helpers));
  info.has_barrier = false;  // the function deals with them itself
  info.vector_frame_bytes = vector_code.frame_bytes;
  info.kernel.lanes = unit.lanes;
  info.vectors_may_split = std::ranges::any_of(divergence.blocks, &BlockSchedule::may_split);
  // Along x, a work-group may be only one work-item wide. vector_loop.ll lays the frames out.
  info.kernel.frame_bytes = vector_code.frame_bytes * kMaxWorkGroupSize * (info.vectors_may_split ? 2 : 1);
  return speedup;
}

}  // namespace
}  // namespace vectorizer

Vectorizing vectorizing_setting() {
  const std::string& value = settings::get(Setting::vectorize);
  if (value.empty() || lower(value) == "auto") return Vectorizing::automatic;
  if (lower(value) == "always") return Vectorizing::always;
  if (settings::is_off(value)) return Vectorizing::off;
  fail(Status::invalid_argument, "GPUSHIM_VECTORIZE is {}; expected auto, always or off", string_literal(value));
}

void vectorize(ir::Module& module, KernelInfo& info, Target target, Vectorizing setting) {
  if (setting == Vectorizing::off) return;
  std::string outcome;
  try {
    const double speedup =
        vectorizer::replace_work_item_function(module, info, vectorizer::vector_unit_of(target), setting);
    outcome = format("lanes={} estimated_speedup={:.1f}", info.kernel.lanes, speedup);
  } catch (const vectorizer::NotVectorized& refusal) {
    outcome = format("lanes=1 reason={}", string_literal(refusal.reason));
  }
  trace::line("gpushim", format("vectorize kernel={} {}", string_literal(info.kernel.signature.name), outcome));
}

}  // namespace shim::cross
