// Decides where each value is kept between blocks, and across barriers.
//
// LLVM hoists addresses out of a kernel's loops, so a tiled kernel has dozens that are live across its barriers. They
// follow from the ids and the arguments, and are not kept at all.
#include <algorithm>

#include "kernels/cross/vectorizer/strides.hpp"

namespace shim::cross::vectorizer {
namespace {

// The most operations that it may take to compute a value again.
constexpr size_t kMaxRecomputed = 16;

// Whether a barrier lies on some path from the value's block to one of its users.
bool is_live_across_barrier(const ScalarCode& code, const std::vector<std::vector<BlockId>>& sources, ValueId value,
                            std::set<BlockId> live_in) {
  std::vector<BlockId> worklist(live_in.begin(), live_in.end());
  while (!worklist.empty()) {
    const BlockId block = worklist.back();
    worklist.pop_back();
    for (const BlockId source : sources[block]) {
      if (code.blocks[source].ends_at_barrier) return true;
      const bool is_new = source != code.values[value].block && live_in.insert(source).second;
      if (is_new) worklist.push_back(source);
    }
  }
  return false;
}

// How many simple operations it takes to compute each value from inputs and constants. Any number above kMaxRecomputed
// means too many, or that it cannot be done.
std::vector<size_t> count_operations(const ScalarCode& code) {
  std::vector<size_t> counts(code.values.size());
  for (ValueId value = 0; value < code.values.size(); ++value) {
    if (code.values[value].block != kNoBlock) counts[value] = kMaxRecomputed + 1;
  }
  for (const Block& block : code.blocks) {
    for (const Operation& operation : block.operations) {
      const Kind kind = operation.kind;
      const bool is_simple =
          kind == Kind::arithmetic || kind == Kind::compare || kind == Kind::cast || kind == Kind::select;
      if (!is_simple || !is_integer(code.values[operation.results[0]].type) || divides_by_variable(code, operation))
        continue;
      size_t count = 1;
      for (const ValueId operand : operation.operands) count += counts[operand];
      counts[operation.results[0]] = std::min(count, kMaxRecomputed + 1);
    }
  }
  return counts;
}

// The blocks that use each value.
std::vector<std::set<BlockId>> find_users(const ScalarCode& code) {
  std::vector<std::set<BlockId>> users(code.values.size());
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    for (const Operation& operation : code.blocks[id].operations) {
      for (const ValueId operand : operation.operands) users[operand].insert(id);
    }
    for (const Edge& edge : code.blocks[id].edges) {
      users[edge.condition].insert(id);
      for (const ValueId argument : edge.arguments) users[argument].insert(id);
    }
  }
  return users;
}

}  // namespace

std::vector<Lifetime> find_lifetimes(const ScalarCode& code) {
  std::vector<Lifetime> lifetimes(code.values.size());
  for (const Block& block : code.blocks) {
    for (const Operation& operation : block.operations) {
      for (const ValueId result : operation.results) lifetimes[result].definition = &operation;
    }
  }

  // An operand comes before its result, so going backwards finds all that a recomputed value needs.
  const std::vector<std::vector<BlockId>> sources = code.sources();
  const bool has_barrier = code.has_barrier();
  const std::vector<size_t> counts = count_operations(code);
  std::vector<std::set<BlockId>> users = find_users(code);
  for (ValueId after = code.values.size(); after > 0; --after) {
    const ValueId value = after - 1;
    Lifetime& lifetime = lifetimes[value];
    users[value].erase(code.values[value].block);
    if (code.values[value].block == kNoBlock || users[value].empty()) continue;
    lifetime.storage = Storage::variable;
    if (!has_barrier || !is_live_across_barrier(code, sources, value, users[value])) continue;
    lifetime.storage = Storage::frame;
    if (counts[value] > kMaxRecomputed) continue;
    lifetime.storage = Storage::recomputed;
    for (const ValueId operand : lifetime.definition->operands)
      users[operand].insert(users[value].begin(), users[value].end());
  }
  return lifetimes;
}

}  // namespace shim::cross::vectorizer
