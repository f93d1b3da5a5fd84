// Finds loops, and puts them in the form that the later steps rely on.
#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/cross/vectorizer/steps.hpp"

namespace shim::cross::vectorizer {
namespace {

// The headers of the loops that a block is in, from the outermost on.
using LoopNest = std::vector<BlockId>;

// In reverse postorder, an edge that does not lead forwards closes a loop. That loop is all that reaches the edge
// without passing its target, the header.
std::vector<LoopNest> find_loop_nests(const ScalarCode& code) {
  const std::vector<std::vector<BlockId>> sources = code.sources();
  std::vector<LoopNest> nests(code.blocks.size());
  for (BlockId header = 0; header < code.blocks.size(); ++header) {
    std::vector<BlockId> worklist = sources[header];
    std::erase_if(worklist, [&](BlockId source) { return source < header; });
    if (!worklist.empty()) nests[header].push_back(header);
    while (!worklist.empty()) {
      const BlockId block = worklist.back();
      worklist.pop_back();
      if (block < header) throw NotVectorized{"it jumps into the middle of a loop"};
      if (!nests[block].empty() && nests[block].back() == header) continue;
      nests[block].push_back(header);
      worklist.insert(worklist.end(), sources[block].begin(), sources[block].end());
    }
  }
  return nests;
}

// Adds a block that takes the header's parameters and passes them on, and returns it.
BlockId add_latch(ScalarCode& code, BlockId header) {
  const BlockId id = code.blocks.size();
  Block latch;
  for (const ValueId parameter : code.blocks[header].parameters) {
    latch.parameters.push_back(code.add_value(code.values[parameter].type, id));
  }
  latch.edges.push_back({header, code.add_constant("i1", "true"), latch.parameters});
  code.blocks.push_back(std::move(latch));
  return id;
}

// Puts the blocks in this order, and mends all that refers to them.
void reorder(ScalarCode& code, const std::vector<BlockId>& order) {
  std::vector<BlockId> new_ids(order.size());
  for (BlockId id = 0; id < order.size(); ++id) new_ids[order[id]] = id;
  const auto mend = [&](BlockId& id) { id = id == kNoBlock ? id : new_ids[id]; };

  std::vector<Block> blocks;
  for (const BlockId old_id : order) {
    Block& block = blocks.emplace_back(std::move(code.blocks[old_id]));
    for (Edge& edge : block.edges) mend(edge.target);
    for (BlockId* id : {&block.loop, &block.latch, &block.outer_loop}) mend(*id);
  }
  for (Value& value : code.values) mend(value.block);
  code.blocks = std::move(blocks);
}

// The outermost loop that has the first block and not the second, or kNoBlock.
BlockId outermost_loop_left(const ScalarCode& code, BlockId from, BlockId to) {
  BlockId left = kNoBlock;
  for (BlockId loop = code.blocks[from].loop; loop != kNoBlock; loop = code.blocks[loop].outer_loop) {
    if (!code.is_in_loop(to, loop)) left = loop;
  }
  return left;
}

}  // namespace

void order_blocks(ScalarCode& code) {
  // Blocks are sorted by their loop nest and then by their own position. A latch comes last in its loop.
  std::vector<std::vector<BlockId>> keys = find_loop_nests(code);
  const BlockId count = code.blocks.size();
  for (BlockId id = 0; id < count; ++id) {
    const LoopNest nest = keys[id];
    keys[id].push_back(id);
    if (nest.empty()) continue;
    code.blocks[id].loop = nest.back();
    if (nest.back() == id) {
      const BlockId latch = add_latch(code, id);
      code.blocks[latch].loop = id;
      code.blocks[id].latch = latch;
      if (nest.size() > 1) code.blocks[id].outer_loop = nest[nest.size() - 2];
      keys.push_back(nest);
      keys.back().push_back(latch);
    }
    for (Edge& edge : code.blocks[id].edges) {
      if (edge.target <= id) edge.target = code.blocks[edge.target].latch;
    }
  }

  std::vector<BlockId> order(code.blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](BlockId first, BlockId second) { return keys[first] < keys[second]; });
  reorder(code, order);
}

void keep_values_of_loops(ScalarCode& code) {
  std::map<std::pair<ValueId, BlockId>, ValueId> copies;  // by the value and the loop that it leaves
  const auto use_in = [&](BlockId user, ValueId& value) {
    const BlockId block = code.values[value].block;
    const BlockId loop = block == kNoBlock ? kNoBlock : outermost_loop_left(code, block, user);
    if (loop == kNoBlock) return;
    const auto [copy, is_new] = copies.try_emplace({value, loop});
    if (is_new) {
      copy->second = code.add_value(code.values[value].type, block);
      code.blocks[block].operations.push_back(
          {.kind = Kind::keep, .opcode = "keep", .operands = {value}, .results = {copy->second}, .left_loop = loop});
    }
    value = copy->second;
  };

  for (BlockId user = 0; user < code.blocks.size(); ++user) {
    for (Operation& operation : code.blocks[user].operations) {
      for (ValueId& operand : operation.operands) use_in(user, operand);
    }
    for (Edge& edge : code.blocks[user].edges) {
      use_in(user, edge.condition);
      for (ValueId& argument : edge.arguments) use_in(user, argument);
    }
  }
}

}  // namespace shim::cross::vectorizer
