// The control flow of the vector code, which follows the schedule of divergence.cpp.
//
// Each block has a variable with the mask of the lanes that wait for it, and variables with the arguments that they
// have brought. Taking an edge adds lanes to those. The code then jumps to the first block that lanes may be waiting
// for.
//
// At a barrier the function returns, and its next call goes on from there. Rarely, some lanes are still elsewhere then,
// as when work-items return early and have work left to do. The vector splits: the lanes at the barrier move to a copy
// of the frame, and are a vector of their own from the next round on. The others go on now.
#include <algorithm>

#include "kernels/cross/vectorizer/vector_values.hpp"
#include "support/text.hpp"

namespace shim::cross::vectorizer {
namespace {

std::string label_of(BlockId block) { return format("block{}", block); }

class FunctionWriter {
 public:
  FunctionWriter(const ScalarCode& code, const Divergence& divergence, const VectorUnit& unit)
      : code_(code), schedule_(divergence.blocks), writer_(unit), values_(code, divergence.shapes, writer_) {}

  VectorCode run() {
    write_entry();
    for (BlockId block = 0; block < code_.exit(); ++block) {
      if (schedule_[block].is_reached) write_block(block);
      release_incoming_variables(block);
    }
    writer_.start_block(label_of(code_.exit()));
    if (code_.has_barrier()) values_.write(resume_block(), std::to_string(code_.exit()));
    writer_.write("ret i1 " + values_.read(has_split()));

    const std::string start = format(
        "start:\n"
        "%frame_bytes = add i32 0, {1}\n"
        "%spare.memory = alloca [{0} x i8], align 64\n"
        "%spare = ptrtoint [{0} x i8]* %spare.memory to i64\n",
        kMaxAccessSize, values_.frame_bytes());
    std::string helpers = code_.helpers;
    for (const std::string& callee : writer_.callees) helpers += callee;
    return {start + values_.declarations() + code_.prologue + writer_.code, helpers, values_.frame_bytes()};
  }

 private:
  bool has_all_lanes(BlockId block) const { return schedule_[block].waiting.empty(); }
  bool follows_barrier(BlockId block) const { return block > 0 && code_.blocks[block - 1].ends_at_barrier; }

  const Variable& has_split() { return values_.variable("has_split", "i1"); }
  const Variable& resume_block() { return values_.variable("resume.block", "i32", true); }

  const Variable& lanes_of(BlockId block) {
    if (follows_barrier(block)) return values_.variable("resume.lanes", writer_.mask_type, true);
    return incoming_variable(block, "lanes", writer_.mask_type);
  }

  const Variable& argument_for(ValueId parameter, Part part) {
    return incoming_variable(code_.values[parameter].block, format("{}.{}", parameter, int(part)),
                             values_.type_of(parameter, part));
  }

  // LLVM takes time in proportion to the variables times the blocks. So once a block has been written, later ones reuse
  // the variables through which lanes came to it.
  const Variable& incoming_variable(BlockId block, const std::string& role, const std::string& type) {
    const Variable*& variable = incoming_[block][role];
    if (variable != nullptr) return *variable;
    std::vector<const Variable*>& spare = spare_variables_[type];
    if (spare.empty()) spare.push_back(&values_.variable("incoming." + writer_.new_label(), type));
    variable = spare.back();
    spare.pop_back();
    return *variable;
  }

  // A latch still needs those of its header.
  void release_incoming_variables(BlockId written) {
    const Block& block = code_.blocks[written];
    const auto release = [&](BlockId id) {
      for (const auto& [role, variable] : incoming_[id]) spare_variables_[variable->type].push_back(variable);
    };
    if (block.latch == kNoBlock) release(written);
    if (block.loop != kNoBlock && code_.blocks[block.loop].latch == written) release(block.loop);
  }

  // After the first round, the work-items go on from where the frame says.
  void write_entry() {
    const std::string items = writer_.splat("i32", "%items");
    all_lanes_ =
        writer_.compute(format("icmp slt {} {}, {}", writer_.vector_of("i32"), writer_.steps("i32", 1), items));
    is_full_ = writer_.compute(format("icmp eq i32 %items, {}", writer_.unit.lanes));
    values_.write(has_split(), "false");
    if (!code_.has_barrier()) return writer_.write("br label %" + label_of(0));
    writer_.branch("%is_first_round", label_of(0), "resume");
    writer_.start_block("resume");
    std::string cases;
    for (BlockId block = 0; block < code_.blocks.size(); ++block) {
      if (follows_barrier(block)) cases += format(" i32 {}, label %{}", block, label_of(block));
    }
    writer_.write(
        format("switch i32 {}, label %{} [{} ]", values_.read(resume_block()), label_of(code_.exit()), cases));
  }

  void write_block(BlockId id) {
    const Block& block = code_.blocks[id];
    writer_.start_block(label_of(id));
    values_.forget_names();
    values_.mask = has_all_lanes(id) ? all_lanes_ : values_.read(lanes_of(id));
    values_.is_full = has_all_lanes(id) ? is_full_ : writer_.all(values_.mask);
    if (schedule_[id].may_be_empty && !has_all_lanes(id)) {
      const std::string skip = writer_.new_label();
      const std::string run = writer_.new_label();
      writer_.branch(writer_.any(values_.mask), run, skip);
      writer_.start_block(skip);
      jump(id, {});
      writer_.start_block(run);
    }

    for (const ValueId parameter : block.parameters) {
      for (const Part part : values_.parts_of(parameter)) {
        values_.set(parameter, part, values_.read(argument_for(parameter, part)));
      }
    }
    for (const Operation& operation : block.operations) write_operation(operation);
    if (block.ends_at_barrier) {
      write_barrier(id);
    } else if (schedule_[id].diverges) {
      write_divergent_branch(id);
    } else {
      write_uniform_branch(id);
    }
  }

  void write_barrier(BlockId id) {
    if (!has_all_lanes(id + 1)) values_.write(lanes_of(id + 1), values_.mask);
    values_.write(resume_block(), std::to_string(id + 1));
    if (!schedule_[id].may_split) return writer_.write("ret i1 true");

    std::string elsewhere = "zeroinitializer";
    for (const BlockId block : schedule_[id].waiting) {
      if (block != code_.exit()) elsewhere = writer_.either(elsewhere, values_.read(lanes_of(block)));
    }
    const std::string split = writer_.new_label();
    const std::string stop = writer_.new_label();
    writer_.branch(writer_.expect(writer_.any(elsewhere), false), split, stop);
    writer_.start_block(stop);
    writer_.write("ret i1 true");

    writer_.start_block(split);
    const Variable part_count{"i32", "%part_count"};
    const std::string count = values_.read(part_count);
    values_.write(part_count, writer_.compute(format("add i32 {}, 1", count)));
    const std::string offset = writer_.compute(format("mul i32 {}, %frame_bytes", count));
    const std::string copy = writer_.compute(format("getelementptr i8, i8* %first_frame, i32 {}", offset));
    writer_.call("void", "llvm.memcpy.p0i8.p0i8.i32", {"i8* " + copy, "i8* %frame", "i32 %frame_bytes", "i1 false"});
    values_.write(has_split(), "true");
    jump(id, {code_.exit()});
  }

  void write_operation(const Operation& operation) {
    switch (operation.kind) {
      case Kind::load:
      case Kind::store: return write_access(values_, operation);
      case Kind::serial: return write_serial(values_, operation);
      case Kind::keep: return write_keep(operation.results[0], operation.operands[0]);
      default: return write_elementwise(values_, operation);
    }
  }

  void write_keep(ValueId copy, ValueId value) {
    for (const Part part : values_.parts_of(copy)) {
      std::string kept = values_.get(value, part);
      if (values_.shapes[copy].is_varying) {
        kept = writer_.select(values_.mask, code_.values[copy].type, kept, values_.get(copy, part));
      }
      values_.set(copy, part, kept);
    }
  }

  // A select is an `and` that ignores poison in the inactive lanes.
  void write_divergent_branch(BlockId id) {
    std::set<BlockId> targets;
    for (const Edge& edge : code_.blocks[id].edges) {
      const std::string condition = values_.get(edge.condition, Part::vector);
      take_edge(id, edge, writer_.select(values_.mask, "i1", condition, "zeroinitializer"));
      targets.insert(edge.target);
    }
    jump(id, targets);
  }

  // The first edge is taken if no other is.
  void write_uniform_branch(BlockId id) {
    const std::vector<Edge>& edges = code_.blocks[id].edges;
    // All that the edges need is computed here, where it dominates them.
    for (const Edge& edge : edges) {
      for (size_t index = 0; index < edge.arguments.size(); ++index) {
        for (const Part part : values_.parts_of(code_.blocks[edge.target].parameters[index])) {
          values_.get(edge.arguments[index], part);
        }
      }
    }
    for (size_t index = 1; index < edges.size(); ++index) {
      const std::string taken = writer_.new_label();
      const std::string otherwise = writer_.new_label();
      writer_.branch(values_.get(edges[index].condition, Part::base), taken, otherwise);
      writer_.start_block(taken);
      take_edge(id, edges[index], values_.mask);
      jump(id, {edges[index].target});
      writer_.start_block(otherwise);
    }
    take_edge(id, edges[0], values_.mask);
    jump(id, {edges[0].target});
  }

  void take_edge(BlockId from, const Edge& edge, const std::string& mask) {
    const bool joins_others = schedule_[from].waiting.contains(edge.target);
    const Variable& lanes = lanes_of(edge.target);
    values_.write(lanes, joins_others ? writer_.either(values_.read(lanes), mask) : mask);
    for (size_t index = 0; index < edge.arguments.size(); ++index) {
      const ValueId parameter = code_.blocks[edge.target].parameters[index];
      for (const Part part : values_.parts_of(parameter)) {
        const Variable& variable = argument_for(parameter, part);
        std::string argument = values_.get(edge.arguments[index], part);
        if (joins_others)
          argument = writer_.select(mask, code_.values[parameter].type, argument, values_.read(variable));
        values_.write(variable, argument);
      }
    }
  }

  // On other paths, the next block may find lanes waiting where this path has none. Those masks are cleared here.
  void jump(BlockId from, std::set<BlockId> waiting) {
    waiting.insert(schedule_[from].waiting.begin(), schedule_[from].waiting.end());
    const BlockId next = *waiting.begin();
    for (const BlockId block : schedule_[next].waiting) {
      if (waiting.contains(block)) continue;
      values_.write(lanes_of(block), "zeroinitializer");
      for (const ValueId parameter : code_.blocks[block].parameters) {
        for (const Part part : values_.parts_of(parameter)) values_.write(argument_for(parameter, part), "undef");
      }
    }
    writer_.write("br label %" + label_of(next));
  }

  const ScalarCode& code_;
  const std::vector<BlockSchedule>& schedule_;
  VectorWriter writer_;
  VectorValues values_;
  std::map<BlockId, std::map<std::string, const Variable*>> incoming_;   // by block and role
  std::map<std::string, std::vector<const Variable*>> spare_variables_;  // by type
  std::string all_lanes_;                                                // the mask of the lanes that have a work-item
  std::string is_full_;                                                  // whether all do
};

}  // namespace

VectorCode write_vector_code(const ScalarCode& code, const Divergence& divergence, const VectorUnit& unit) {
  return FunctionWriter(code, divergence, unit).run();
}

}  // namespace shim::cross::vectorizer
