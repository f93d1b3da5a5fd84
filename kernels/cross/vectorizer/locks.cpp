// Finds the kernels that could hang if their work-items ran in lockstep.
//
// A lane that has taken a lock would wait for the others to leave the loop in which they spin, and they would wait for
// the lock. Work-items that run one after another have no such trouble.
#include <algorithm>

#include "kernels/cross/vectorizer/steps.hpp"

namespace shim::cross::vectorizer {
namespace {

// Whether the value is just as the block has read it from memory, or as an earlier iteration has.
bool is_freshly_read(const ScalarCode& code, BlockId id, ValueId value) {
  for (const Operation& operation : code.blocks[id].operations) {
    if (std::ranges::count(operation.results, value) == 0) continue;
    if (operation.opcode == "bitcast") return is_freshly_read(code, id, operation.operands[0]);
    return operation.kind == Kind::load || operation.kind == Kind::serial;
  }
  return code.values[value].block == id;
}

// This is how kernels add floats atomically: a loop of one block, which ends once it has exchanged the value that it
// read. It waits for nobody, since one lane gets through each time.
bool is_retry_loop(const ScalarCode& code, BlockId id) {
  const Block& block = code.blocks[id];
  if (block.latch != id + 1 || block.edges.size() != 2) return false;
  const Edge& exit = block.edges[block.edges[0].target == block.latch ? 1 : 0];
  const auto exchange = code.expected_values.find(exit.condition);
  return exchange != code.expected_values.end() && is_freshly_read(code, id, exchange->second);
}

}  // namespace

void refuse_locks(const ScalarCode& code, const Divergence& divergence) {
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    const Block& block = code.blocks[id];
    if (std::ranges::none_of(block.operations, &Operation::reads_shared_memory)) continue;
    BlockId loop = is_retry_loop(code, id) ? block.outer_loop : block.loop;
    for (; loop != kNoBlock; loop = code.blocks[loop].outer_loop) {
      if (divergence.blocks[loop].has_early_exits) throw NotVectorized{"a loop may wait for a lock"};
    }
  }
}

}  // namespace shim::cross::vectorizer
