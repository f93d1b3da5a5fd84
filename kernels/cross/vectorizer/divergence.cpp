// Works out the shapes of values and the schedule of blocks together, since each depends on the other.
//
// It starts by assuming that every value is uniform, and goes over the code until nothing changes. The schedule is the
// partial linearisation of Moll and Hack (2018).
#include <algorithm>

#include "kernels/cross/vectorizer/strides.hpp"

namespace shim::cross::vectorizer {
namespace {

// The shape of a value that may have either.
Shape common_shape(const Shape& first, const Shape& second) {
  if (first.is_varying || second.is_varying || first.stride != second.stride) return kVarying;
  return {first.stride, first.is_checked || second.is_checked};
}

class DivergenceAnalysis {
 public:
  DivergenceAnalysis(const ScalarCode& code, const VectorUnit& unit)
      : code_(code),
        lanes_(unit.lanes),
        shapes_(code.values.size()),
        is_known_(code.values.size()),
        blocks_(code.blocks.size()) {
    for (ValueId value = 0; value < code.values.size(); ++value) {
      if (code.values[value].is_id_along_x) shapes_[value].stride = 1;
    }
    for (const PrivateVariable& variable : code.private_variables) {
      shapes_[variable.address].stride = int64_t(variable.lane_stride);
    }
    blocks_[0].is_reached = true;
  }

  // A schedule that rests on a wrong assumption has paths that the final one lacks. So it is made again from nothing
  // whenever another branch turns out to diverge.
  Divergence run() {
    while (has_changed_) {
      if (has_new_divergence_) make_schedule();
      has_changed_ = false;
      has_new_divergence_ = false;
      for (BlockId block = 0; block < code_.blocks.size(); ++block) update_shapes(block);
    }
    return {std::move(shapes_), std::move(blocks_)};
  }

 private:
  // ---- The schedule ----

  void make_schedule() {
    for (BlockSchedule& block : blocks_) block = {.diverges = block.diverges};
    blocks_[0].is_reached = true;
    do {
      has_changed_ = false;
      for (BlockId block = 0; block < code_.blocks.size(); ++block) {
        if (blocks_[block].is_reached) schedule_successors(block);
      }
    } while (has_changed_);
  }

  void schedule_successors(BlockId id) {
    const BlockSchedule block = blocks_[id];
    if (block.may_be_empty && !block.waiting.empty()) jump(id, {});
    if (code_.blocks[id].ends_at_barrier) return schedule_barrier(id);
    std::set<BlockId> targets;
    for (const Edge& edge : code_.blocks[id].edges) {
      blocks_[edge.target].merges_lanes |= block.waiting.contains(edge.target);
      targets.insert(edge.target);
      if (!block.diverges) jump(id, {edge.target});
    }
    if (block.diverges) jump(id, targets);
  }

  // Lanes that are elsewhere go on without those at the barrier. To each group, the other is as good as finished.
  void schedule_barrier(BlockId id) {
    BlockSchedule& block = blocks_[id];
    block.may_split = block.waiting.size() > block.waiting.count(code_.exit());
    if (block.may_split) jump(id, {code_.exit()});
    blocks_[id + 1].is_reached = true;
    if (!block.waiting.empty()) blocks_[id + 1].waiting = {code_.exit()};
  }

  // Records where the vector goes from a block whose lanes go to these targets.
  void jump(BlockId from, const std::set<BlockId>& targets) {
    std::set<BlockId> waiting = blocks_[from].waiting;
    waiting.insert(targets.begin(), targets.end());
    const BlockId next = waiting.extract(waiting.begin()).value();
    for (BlockId loop = code_.blocks[from].loop; loop != kNoBlock; loop = code_.blocks[loop].outer_loop) {
      const auto leaves = [&](BlockId target) { return !code_.is_in_loop(target, loop); };
      blocks_[loop].has_early_exits |= !leaves(next) && std::ranges::any_of(targets, leaves);
    }

    BlockSchedule& block = blocks_[next];
    const size_t count_before = block.waiting.size();
    block.is_reached = true;
    block.may_be_empty |= targets.size() != 1 || !targets.contains(next);
    block.waiting.merge(waiting);
    if (next <= from && block.waiting.size() != count_before) has_changed_ = true;
  }

  // ---- The shapes ----

  void update_shapes(BlockId id) {
    const Block& block = code_.blocks[id];
    if (!blocks_[id].is_reached) return;
    for (const Operation& operation : block.operations) {
      for (const ValueId result : operation.results) shapes_[result] = shape_of(id, operation);
    }
    for (const Edge& edge : block.edges) {
      const bool diverges = block.edges.size() > 1 && !shapes_[edge.condition].is_uniform();
      if (diverges && !blocks_[id].diverges) {
        blocks_[id].diverges = true;
        has_new_divergence_ = true;
        has_changed_ = true;
      }
      const ValueIds& parameters = code_.blocks[edge.target].parameters;
      for (size_t index = 0; index < parameters.size(); ++index) {
        const Shape shape = blocks_[edge.target].merges_lanes ? kVarying : shapes_[edge.arguments[index]];
        widen_parameter(parameters[index], shape);
      }
    }
  }

  // A parameter's shape only ever gets more general, so the analysis ends.
  void widen_parameter(ValueId parameter, const Shape& shape) {
    const Shape common = is_known_[parameter] ? common_shape(shapes_[parameter], shape) : shape;
    if (common != shapes_[parameter]) has_changed_ = true;
    shapes_[parameter] = common;
    is_known_[parameter] = true;
  }

  Shape shape_of(BlockId block, const Operation& operation) const {
    if (operation.kind == Kind::serial) return kVarying;
    const Shape& first = shapes_[operation.operands[0]];
    // In a kernel without races, nothing changes the memory between the loads of two lanes.
    if (operation.kind == Kind::load) return first.is_uniform() ? first : kVarying;
    if (operation.kind != Kind::keep) return stride_rule(code_, operation, shapes_, lanes_).shape;

    BlockId loop = code_.blocks[block].loop;
    while (!blocks_[loop].has_early_exits && loop != operation.left_loop) loop = code_.blocks[loop].outer_loop;
    return blocks_[loop].has_early_exits ? kVarying : first;
  }

  const ScalarCode& code_;
  const uint64_t lanes_;
  std::vector<Shape> shapes_;
  std::vector<bool> is_known_;  // of a parameter: whether any argument has given it a shape
  std::vector<BlockSchedule> blocks_;
  bool has_changed_ = true;
  bool has_new_divergence_ = true;
};

}  // namespace

Divergence analyze_divergence(const ScalarCode& code, const VectorUnit& unit) {
  return DivergenceAnalysis(code, unit).run();
}

}  // namespace shim::cross::vectorizer
