// Cuts the text of an LLVM function into basic blocks.
#pragma once

#include "kernels/cross/ir/module.hpp"

namespace shim::cross::vectorizer {

struct TextBlock {
  std::string label;  // with its %
  ir::Lines phis{};
  ir::Lines instructions{};  // the others, without their metadata and without the terminator
  std::string selector{};    // the type and value that the terminator branches on, if it has several targets
  ir::Lines targets{};       // none if it returns. The first is taken if the selector equals none of the cases
  ir::Lines cases{};         // a constant for each of the other targets
};

// Returns the blocks that can be reached, in reverse postorder, so that each comes after those that dominate it.
std::vector<TextBlock> blocks_of(const ir::Symbol& function);

// The word may end in parentheses, as "range(i32 0, 33)" does.
std::string_view after_first_word(std::string_view text);

// An instruction's text from its opcode on, cut before its first type.
struct Modifiers {
  explicit Modifiers(std::string_view after_opcode);

  ir::Lines words;        // flags, attributes, a predicate and the like
  std::string_view rest;  // it starts with a type
};

}  // namespace shim::cross::vectorizer
