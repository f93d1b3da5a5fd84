// A rough model of the time that a kernel takes, as scalar code and as vector code. The unit is a simple scalar
// instruction. It only has to tell a clear loss from a clear gain.
#include <algorithm>
#include <cmath>

#include "kernels/cross/vectorizer/strides.hpp"

namespace shim::cross::vectorizer {
namespace {

constexpr double kLoopTrips = 16;
// A vector instruction has fewer execution units to run on.
constexpr double kVectorInstruction = 1.5;
// For each lane, to take its address out of a vector and to move its element.
constexpr double kScatteredAccess = 5;
constexpr double kSerialCall = 4;
// For each work-item of scalar code, to save and restore its values.
constexpr double kScalarBarrier = 20;
// Lanes idle once their work-items have left a loop.
constexpr double kEarlyExitFactor = 1.3;
// What LLVM gains for each lane, when it vectorises a work-item's own loop.
constexpr double kOwnLoopEfficiency = 0.5;

// For bytes and shorts, LLVM fills a register with more lanes than we do.
constexpr double kShareOfNarrowLanes = 0.5;

bool has_scattered_access(const ScalarCode& code, const Divergence& divergence, const Block& block) {
  return std::ranges::any_of(block.operations, [&](const Operation& operation) {
    return operation.is_access() && Access(code, operation, divergence.shapes).pattern == Access::Pattern::scattered;
  });
}

class CostModel {
 public:
  CostModel(const ScalarCode& code, const Divergence& divergence, const VectorUnit& unit)
      : code_(code), divergence_(divergence), unit_(unit), lanes_(double(unit.lanes)) {
    for (BlockId id = 0; id < code.blocks.size(); ++id) {
      if (code.blocks[id].loop == id && is_loop_over_own_array(id)) own_array_loops_.insert(id);
    }
  }

  double speedup(uint64_t used_lanes) const {
    if (is_plain_map_of_bytes()) return kShareOfNarrowLanes;
    double scalar = 0;
    double vector = 0;
    const std::vector<std::vector<BlockId>> sources = code_.sources();
    for (BlockId id = 0; id < code_.blocks.size(); ++id) {
      double trips = share_of_runs(sources[id]);
      double idling = 1;
      for (BlockId loop = code_.blocks[id].loop; loop != kNoBlock; loop = code_.blocks[loop].outer_loop) {
        trips *= kLoopTrips;
        if (divergence_.blocks[loop].has_early_exits) idling = kEarlyExitFactor;
      }
      scalar += trips * double(used_lanes) * scalar_cost(id);
      vector += trips * idling * vector_cost(id);
    }
    return scalar / vector;
  }

 private:
  // If the lanes disagree at a large switch, a vector tests for every case, but runs at most one for each lane.
  double share_of_runs(const std::vector<BlockId>& sources) const {
    if (sources.size() != 1 || !divergence_.blocks[sources[0]].diverges) return 1;
    return std::min(1.0, lanes_ / double(code_.blocks[sources[0]].edges.size()));
  }

  // LLVM vectorises the work-item loop of such a kernel.
  bool is_plain_map_of_bytes() const {
    const auto is_plain = [&](const Operation& operation) {
      if (!operation.is_access()) return operation.kind != Kind::serial && operation.kind != Kind::select;
      const Access access(code_, operation, divergence_.shapes);
      return access.pattern == Access::Pattern::contiguous && access.pitch == 1 && access.size < 4;
    };
    return code_.exit() == 1 && std::ranges::all_of(code_.blocks[0].operations, is_plain);
  }

  double scalar_cost(BlockId id) const {
    const Block& block = code_.blocks[id];
    const double cost =
        block.scalar_cost + (block.edges.size() > 1 ? 1 : 0) + (block.ends_at_barrier ? kScalarBarrier : 0);
    return own_array_loops_.contains(block.loop) ? cost / (kOwnLoopEfficiency * lanes_) : cost;
  }

  // LLVM vectorises an innermost loop that carries only counters, or a short one that also sums integers. That beats a
  // gather.
  bool is_loop_over_own_array(BlockId id) const {
    const Block& header = code_.blocks[id];
    const auto may_be_carried = [&](ValueId value) {
      return is_integer(code_.values[value].type) && (header.latch == id + 1 || !divergence_.shapes[value].is_varying);
    };
    if (divergence_.blocks[id].has_early_exits || !std::ranges::all_of(header.parameters, may_be_carried)) return false;
    bool gathers = false;
    for (BlockId block = id; block < header.latch; ++block) {
      if (code_.blocks[block].loop != id || code_.blocks[block].ends_at_barrier) return false;
      gathers |= has_scattered_access(code_, divergence_, code_.blocks[block]);
    }
    return gathers;
  }

  double vector_cost(BlockId id) const {
    const double mask_cost = unit_.has_mask_registers ? 1 : 3;
    double cost = divergence_.blocks[id].diverges ? 4 * mask_cost : 1;
    for (const Operation& operation : code_.blocks[id].operations) cost += vector_cost(operation, is_seldom_full(id));
    return cost;
  }

  // Outside loops, most divergent branches only test a bound, which all the lanes of most vectors pass.
  bool is_seldom_full(BlockId id) const {
    const BlockId loop = code_.blocks[id].loop;
    return loop != kNoBlock && divergence_.blocks[id].waiting != divergence_.blocks[loop].waiting;
  }

  double vector_cost(const Operation& operation, bool has_idle_lanes) const {
    if (operation.kind == Kind::serial) {
      return lanes_ * (kSerialCall + double(operation.operands.size() + operation.results.size()));
    }
    if (operation.is_access()) {
      return access_cost(Access(code_, operation, divergence_.shapes), has_idle_lanes);
    }
    if (operation.opcode == "freeze") return 0;
    if (!divergence_.shapes[operation.results[0]].is_varying) return 1;
    const std::string& type = code_.values[operation.results[0]].type;
    if (divides_by_variable(code_, operation) && bits_of(type) > 32) return lanes_ * kSerialCall;
    return instruction_cost(type);
  }

  double access_cost(const Access& access, bool has_idle_lanes) const {
    const auto count = double(access.elements.size());
    if (access.pattern == Access::Pattern::uniform || access.pattern == Access::Pattern::broadcast) return count;
    const double shuffles = count * (1 + std::log2(count)) * instruction_cost(access.type);
    const bool lacks_mask = (has_idle_lanes || access.has_gaps()) && access.size < unit_.min_masked_access;
    if (access.pattern == Access::Pattern::scattered || lacks_mask) return lanes_ * kScatteredAccess + shuffles;
    return double(access.pitch) * instruction_cost(access.type) + shuffles;
  }

  double instruction_cost(const std::string& type) const {
    return kVectorInstruction * std::ceil(double(bits_of(type)) * lanes_ / double(unit_.register_bits));
  }

  const ScalarCode& code_;
  const Divergence& divergence_;
  const VectorUnit& unit_;
  const double lanes_;
  std::set<BlockId> own_array_loops_;  // their headers
};

}  // namespace

bool gathers_in_a_loop(const ScalarCode& code, const Divergence& divergence) {
  return std::ranges::any_of(code.blocks, [&](const Block& block) {
    return block.loop != kNoBlock && has_scattered_access(code, divergence, block);
  });
}

double estimate_speedup(const ScalarCode& code, const Divergence& divergence, const VectorUnit& unit,
                        uint64_t used_lanes) {
  return CostModel(code, divergence, unit).speedup(used_lanes);
}

}  // namespace shim::cross::vectorizer
