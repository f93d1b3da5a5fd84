// Removes what scalarising leaves unused.
#include <algorithm>

#include "kernels/cross/vectorizer/steps.hpp"

namespace shim::cross::vectorizer {
namespace {

bool has_side_effect(const Operation& operation) {
  return operation.kind == Kind::store || operation.kind == Kind::serial;
}

// Whether each value is needed by a side effect or a branch.
std::vector<bool> find_needed_values(const ScalarCode& code) {
  std::vector<ValueIds> inputs_of(code.values.size());
  ValueIds worklist;
  for (const Block& block : code.blocks) {
    for (const Operation& operation : block.operations) {
      for (const ValueId result : operation.results) inputs_of[result] = operation.operands;
      if (has_side_effect(operation))
        worklist.insert(worklist.end(), operation.operands.begin(), operation.operands.end());
    }
    for (const Edge& edge : block.edges) {
      worklist.push_back(edge.condition);
      const ValueIds& parameters = code.blocks[edge.target].parameters;
      for (size_t index = 0; index < parameters.size(); ++index) {
        inputs_of[parameters[index]].push_back(edge.arguments.at(index));
      }
    }
  }

  std::vector<bool> is_needed(code.values.size());
  while (!worklist.empty()) {
    const ValueId value = worklist.back();
    worklist.pop_back();
    if (!is_needed[value]) worklist.insert(worklist.end(), inputs_of[value].begin(), inputs_of[value].end());
    is_needed[value] = true;
  }
  return is_needed;
}

// Those of `values` whose counterpart in `parameters` is needed.
ValueIds needed_among(const ValueIds& values, const ValueIds& parameters, const std::vector<bool>& is_needed) {
  ValueIds needed;
  for (size_t index = 0; index < values.size(); ++index) {
    if (is_needed[parameters[index]]) needed.push_back(values[index]);
  }
  return needed;
}

// A work-item that returns then waits for the exit itself, which is the only thing that it may do across a barrier.
void shorten_paths_to_exit(ScalarCode& code) {
  const auto leads_only_to_exit = [&](const Block& block) {
    return block.operations.empty() && block.edges.size() == 1 && block.edges[0].target == code.exit();
  };
  for (auto block = code.blocks.rbegin(); block != code.blocks.rend(); ++block) {
    const auto returns = [&](const Edge& edge) { return edge.target == code.exit(); };
    for (Edge& edge : block->edges) {
      const bool is_shorter = leads_only_to_exit(code.blocks[edge.target]) && !block->ends_at_barrier;
      if (is_shorter && std::ranges::none_of(block->edges, returns)) edge = {code.exit(), edge.condition, {}};
    }
  }
}

}  // namespace

void remove_dead_code(ScalarCode& code) {
  const std::vector<bool> is_needed = find_needed_values(code);
  const auto has_needed_result = [&](const Operation& operation) {
    return std::ranges::any_of(operation.results, [&](ValueId result) { return is_needed[result]; });
  };
  for (Block& block : code.blocks) {
    for (Operation& operation : block.operations) {
      if (!has_needed_result(operation)) operation.reads_shared_memory = false;
    }
    std::erase_if(block.operations, [&](const Operation& operation) {
      return !has_side_effect(operation) && !has_needed_result(operation);
    });
    for (Edge& edge : block.edges) {
      edge.arguments = needed_among(edge.arguments, code.blocks[edge.target].parameters, is_needed);
    }
  }
  for (Block& block : code.blocks) block.parameters = needed_among(block.parameters, block.parameters, is_needed);
  shorten_paths_to_exit(code);
}

}  // namespace shim::cross::vectorizer
