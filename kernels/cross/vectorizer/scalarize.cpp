// Reads a work-item function's inputs and control flow. instruction_reader.cpp reads the other instructions.
#include <algorithm>

#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/vectorizer/composite_types.hpp"
#include "kernels/cross/vectorizer/instruction_reader.hpp"
#include "kernels/cross/vectorizer/steps.hpp"
#include "support/text.hpp"

namespace shim::cross::vectorizer {
namespace {

bool is_barrier(const std::string& line) { return contains(line, passes::kBarrier); }

class FunctionReader {
 public:
  FunctionReader(const ir::Module& module, const KernelInfo& info)
      : module_(module),
        info_(info),
        text_blocks_(blocks_of(module.symbols.at(info.work_item_function()))),
        reader_(module, code_, format("@serial.{}.", info.kernel.entry)),
        always_(code_.add_constant("i1", "true")) {}

  ScalarCode run() {
    read_inputs();
    for (const TextBlock& text : text_blocks_) add_blocks(text);
    code_.blocks.emplace_back();  // the exit
    for (const TextBlock& text : text_blocks_) read_block(text);
    return std::move(code_);
  }

 private:
  void read_inputs() {
    CompositeWriter writer(module_);
    for (const std::string& input : info_.inputs) {
      const std::string name = ir::value_of(input);
      if (!name.starts_with("%input")) continue;
      Composite whole{ir::type_at(input), {}};
      const ir::Lines types = scalar_types_of(module_, whole.type);
      for (const std::string& scalar : writer.unpack(whole.type, name)) {
        whole.scalars.push_back(code_.add_constant(types[whole.scalars.size()], scalar));
      }
      code_.values.back().is_id_along_x = name == passes::input_name(kGlobalId) || name == passes::input_name(kLocalId);
      reader_.define(name, whole);
    }
    code_.prologue = writer.code;
  }

  // A barrier cuts a block in two. The first part gets the phis as its parameters.
  void add_blocks(const TextBlock& text) {
    const BlockId first = code_.blocks.size();
    first_blocks_[text.label] = first;
    code_.blocks.resize(first + 1 + size_t(std::ranges::count_if(text.instructions, is_barrier)));
    for (const std::string& line : text.phis) {
      const ir::Instruction phi(line);
      const std::string_view rest = Modifiers(phi.rest).rest;
      Composite whole{ir::type_at(rest), {}};
      for (const std::string& type : scalar_types_of(module_, whole.type)) {
        whole.scalars.push_back(code_.add_value(type, first));
        code_.blocks[first].parameters.push_back(whole.scalars.back());
      }
      reader_.define(phi.result, whole);

      // Each item is such as "[ 0, %loop ]". A switch with several cases for one block is listed several times.
      std::set<std::string> sources;
      for (const std::string& item : ir::split_list(rest.substr(whole.type.size()))) {
        const ir::Lines pair = ir::split_list(std::string_view(item).substr(1, item.size() - 2));
        const bool is_new = sources.insert(pair.at(1)).second;
        if (is_new) incoming_[pair[1] + text.label].push_back(whole.type + ' ' + pair[0]);
      }
    }
  }

  void read_block(const TextBlock& text) {
    reader_.block = first_blocks_.at(text.label);
    for (const std::string& line : text.instructions) {
      if (is_barrier(line)) {
        code_.blocks[reader_.block].ends_at_barrier = true;
        code_.blocks[reader_.block].edges.push_back({reader_.block + 1, always_, {}});
        ++reader_.block;
      } else {
        reader_.read(line);
      }
    }

    if (text.targets.empty()) add_edge(code_.exit(), always_, {});
    const ValueIds conditions = conditions_of(text);
    for (size_t index = 0; index < text.targets.size(); ++index) {
      add_edge(first_blocks_.at(text.targets[index]), conditions[index], incoming_[text.label + text.targets[index]]);
    }
  }

  // The condition of each target.
  ValueIds conditions_of(const TextBlock& text) {
    ValueIds conditions{always_};
    if (text.cases.empty()) return conditions;
    const Composite selector = reader_.operand(text.selector);
    ValueId is_any_case = 0;
    for (const std::string& constant : text.cases) {
      ValueId is_case = selector.scalars[0];
      if (constant != "true") {
        const ValueId number = code_.add_constant(selector.type, constant);
        is_case = reader_.compute(Kind::compare, "icmp eq", "i1", {is_case, number});
      }
      is_any_case = conditions.size() == 1 ? is_case : either(is_any_case, is_case);
      conditions.push_back(is_case);
    }
    conditions[0] = reader_.compute(Kind::arithmetic, "xor", "i1", {is_any_case, always_});
    return conditions;
  }

  ValueId either(ValueId first, ValueId second) {
    return reader_.compute(Kind::arithmetic, "or", "i1", {first, second});
  }

  // A block has at most one edge to each target.
  void add_edge(BlockId target, ValueId condition, const ir::Lines& operands) {
    std::vector<Edge>& edges = code_.blocks[reader_.block].edges;
    const auto same = std::ranges::find(edges, target, &Edge::target);
    if (same != edges.end()) {
      same->condition = either(same->condition, condition);
      return;
    }
    ValueIds arguments;
    for (const std::string& operand : operands) {
      for (const ValueId scalar : reader_.operand(operand).scalars) arguments.push_back(scalar);
    }
    edges.push_back({target, condition, arguments});
  }

  const ir::Module& module_;
  const KernelInfo& info_;
  const std::vector<TextBlock> text_blocks_;
  ScalarCode code_;
  InstructionReader reader_;
  const ValueId always_;
  std::map<std::string, BlockId> first_blocks_;  // by label
  std::map<std::string, ir::Lines> incoming_;    // the operand of each phi, by the labels of an edge's two ends
};

}  // namespace

ScalarCode scalarize(const ir::Module& module, const KernelInfo& info) { return FunctionReader(module, info).run(); }

}  // namespace shim::cross::vectorizer
