#include "kernels/cross/vectorizer/text_blocks.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace shim::cross::vectorizer {
namespace {

std::string without_metadata(const std::string& line) {
  if (!contains(line, ", !")) return line;
  ir::Lines parts = ir::split_list(line);
  std::erase_if(parts, [](const std::string& part) { return part.starts_with('!'); });
  return join(parts, ", ");
}

std::string label_in(const std::string& operand) { return operand.substr(operand.find('%')); }

// Reads one line of a block. A switch has one line for each case, and then one with its closing bracket.
void add_line_to(TextBlock& block, const std::string& whole_line) {
  if (whole_line.starts_with(']')) return;
  std::string line = without_metadata(whole_line);
  const ir::Instruction instruction(line);
  if (!block.targets.empty()) {
    const ir::Lines operands = ir::split_list(line);
    block.cases.push_back(ir::value_of(operands.at(0)));
    block.targets.push_back(label_in(operands.at(1)));
  } else if (instruction.opcode == "switch") {
    const ir::Lines operands = ir::split_list(trim(instruction.rest.substr(0, instruction.rest.rfind('['))));
    block.selector = operands.at(0);
    block.targets = {label_in(operands.at(1))};
  } else if (instruction.opcode == "br") {
    const ir::Lines operands = ir::split_list(instruction.rest);
    block.targets = {label_in(operands.back())};
    if (operands.size() == 1) return;
    block.selector = operands[0];
    block.cases = {"true"};
    block.targets.push_back(label_in(operands[1]));
  } else if (instruction.opcode == "phi") {
    block.phis.push_back(std::move(line));
  } else if (instruction.opcode != "ret" && instruction.opcode != "unreachable") {
    block.instructions.push_back(std::move(line));
  }
}

bool starts_with_type(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" ,*"));
  const bool is_integer = word.starts_with('i') && parse_unsigned(word.substr(1));
  const bool is_named = word == "float" || word == "double" || word == "half" || word == "void" || word == "ptr";
  return is_integer || is_named || text.find_first_of("<{[%") == 0;
}

}  // namespace

std::vector<TextBlock> blocks_of(const ir::Symbol& function) {
  std::vector<TextBlock> blocks;
  std::map<std::string, size_t> index_of;
  for (size_t number = 1; number < function.lines.size(); ++number) {
    const std::string& line = function.lines[number];
    if (line.ends_with(':')) {
      blocks.push_back({'%' + line.substr(0, line.size() - 1)});
      index_of[blocks.back().label] = blocks.size() - 1;
    } else {
      add_line_to(blocks.back(), line);
    }
  }

  // A depth-first search. `visited_targets` counts those of each block.
  std::vector<TextBlock> ordered;
  std::vector<size_t> path{0};
  std::map<size_t, size_t> visited_targets{{0, 0}};
  while (!path.empty()) {
    TextBlock& block = blocks[path.back()];
    size_t& visited = visited_targets[path.back()];
    if (visited == block.targets.size()) {
      ordered.push_back(std::move(block));
      path.pop_back();
      continue;
    }
    const size_t target = index_of.at(block.targets[visited]);
    ++visited;
    const bool is_new = visited_targets.emplace(target, 0).second;
    if (is_new) path.push_back(target);
  }
  std::reverse(ordered.begin(), ordered.end());
  return ordered;
}

std::string_view after_first_word(std::string_view text) {
  const size_t end = std::min(text.find_first_of(" ("), text.size());
  return trim(text.substr(text.substr(end).starts_with('(') ? text.find(')') + 1 : end));
}

Modifiers::Modifiers(std::string_view after_opcode) : rest(after_opcode) {
  for (; !rest.empty() && !starts_with_type(rest); rest = after_first_word(rest)) {
    words.emplace_back(rest.substr(0, rest.find(' ')));
  }
}

}  // namespace shim::cross::vectorizer
