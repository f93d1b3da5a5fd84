// Turns LLVM's instructions into the operations of ScalarCode. scalarize.cpp gives it one after another.
#pragma once

#include <unordered_map>

#include "kernels/cross/ir/module.hpp"
#include "kernels/cross/vectorizer/scalar_code.hpp"
#include "kernels/cross/vectorizer/text_blocks.hpp"

namespace shim::cross::vectorizer {

// A value of LLVM's, and the scalars that it has become.
struct Composite {
  std::string type;
  ValueIds scalars;
};

class InstructionReader {
 public:
  // The names of helper functions start with `helper_prefix`.
  InstructionReader(const ir::Module& module, ScalarCode& code, std::string helper_prefix)
      : module_(module), code_(code), helper_prefix_(std::move(helper_prefix)) {}

  void define(std::string_view name, Composite value) { composites_[std::string(name)] = std::move(value); }
  // A name that has been defined, or a constant.
  Composite value_of(const std::string& type, std::string_view value);
  // The same for a text that has the type, any attributes, and the value.
  Composite operand(std::string_view text);

  // These add operations to the end of `block`.
  void read(const std::string& line);
  ValueId compute(Kind kind, std::string opcode, const std::string& type, ValueIds operands, std::string flags = "");

  BlockId block = 0;

 private:
  Composite result_of(const std::string& line);
  Composite elementwise(Kind kind, const std::string& opcode, const std::string& type,
                        const std::vector<Composite>& operands, const Modifiers& modifiers);
  Composite arithmetic(std::string_view opcode, const Modifiers& modifiers);
  Composite cast(std::string_view opcode, const Modifiers& modifiers);
  Composite reinterpret(const ValueIds& scalars, const std::string& type);
  Composite vector_member(std::string_view opcode, const ir::Lines& operands);
  Composite shuffle(const ir::Lines& operands);
  Composite struct_member(std::string_view opcode, const ir::Lines& operands);
  Composite address(const ir::Lines& operands);
  Composite private_variable(const std::string& line, const ir::Lines& operands);
  Composite load(const ir::Lines& operands);
  void store(const ir::Lines& operands);
  void add_access(Operation access, std::string_view with_alignment);
  bool expand_memory_function(bool copies, const ir::Lines& arguments);
  Composite compare_and_exchange(const std::string& line, const ir::Lines& operands);
  Composite read_at(std::string_view pointer, Composite value);
  std::string type_in_memory(const std::string& type) const;
  Composite call(const std::string& line, const Modifiers& modifiers);
  Composite serial(const std::string& line, const std::string& type);

  ValueId integer(const std::string& type, int64_t number) { return code_.add_constant(type, std::to_string(number)); }
  ValueId converted(const char* opcode, ValueId value, const std::string& type);
  ValueIds new_results(const std::string& type);

  const ir::Module& module_;
  ScalarCode& code_;
  const std::string helper_prefix_;
  std::unordered_map<std::string, Composite> composites_;
  size_t helper_count_ = 0;
};

}  // namespace shim::cross::vectorizer
