// Finds the kernels that could hang if their work-items ran in lockstep.
//
// A lane that has taken a lock would wait for the others to leave the loop in which they spin, and they would wait for
// the lock. Work-items that run one after another have no such trouble.
#include <algorithm>

#include "kernels/cross/vectorizer/steps.hpp"

namespace shim::cross::vectorizer {
namespace {

ValueId without_casts(const ScalarCode& code, BlockId id, ValueId value) {
  for (const Operation& operation : code.blocks[id].operations) {
    if (operation.opcode == "bitcast" && operation.results[0] == value)
      return without_casts(code, id, operation.operands[0]);
  }
  return value;
}

// Whether the value is just as the block has read it from that address.
bool is_read_from(const ScalarCode& code, BlockId id, ValueId value, ValueId address) {
  const auto found = code.addresses.find(without_casts(code, id, value));
  if (found == code.addresses.end() || code.values[found->first].block != id) return false;
  const std::string& constant = code.values[address].text;
  return found->second == address || (!constant.empty() && code.values[found->second].text == constant);
}

// This is how kernels add floats atomically: a loop of one block, which ends once it has exchanged the value that it
// read. It waits for nobody, since one lane gets through each time.
bool is_retry_loop(const ScalarCode& code, BlockId id) {
  const Block& block = code.blocks[id];
  if (block.latch != id + 1 || block.edges.size() != 2) return false;
  const size_t back = block.edges[0].target == block.latch ? 0 : 1;
  const auto exchange = code.expected_values.find(block.edges[1 - back].condition);
  if (exchange == code.expected_values.end()) return false;

  // The iteration before may have read the value.
  ValueId expected = without_casts(code, id, exchange->second);
  const auto parameter = std::ranges::find(block.parameters, expected);
  if (parameter != block.parameters.end())
    expected = block.edges[back].arguments[size_t(parameter - block.parameters.begin())];
  return is_read_from(code, id, expected, code.addresses.at(exchange->first));
}

// A wait needs no volatile, if a fence makes each iteration load the flag again.
bool polls_with_plain_load(const ScalarCode& code, BlockId header) {
  bool is_refreshed = false;
  bool loads_one_address = false;
  for (BlockId id = header; id <= code.blocks[header].latch; ++id) {
    for (const Operation& operation : code.blocks[id].operations) {
      is_refreshed |= operation.refreshes_loads;
      loads_one_address |=
          operation.kind == Kind::load && !code.is_in_loop(code.values[operation.operands[0]].block, header);
    }
  }
  return is_refreshed && loads_one_address;
}

}  // namespace

void refuse_locks(const ScalarCode& code, const Divergence& divergence) {
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    const Block& block = code.blocks[id];
    const bool polls = block.latch != kNoBlock && polls_with_plain_load(code, id);
    if (!polls && std::ranges::none_of(block.operations, &Operation::reads_shared_memory)) continue;
    BlockId loop = is_retry_loop(code, id) ? block.outer_loop : block.loop;
    for (; loop != kNoBlock; loop = code.blocks[loop].outer_loop) {
      if (divergence.blocks[loop].has_early_exits) throw NotVectorized{"a loop may wait for a lock"};
    }
  }
}

}  // namespace shim::cross::vectorizer
