// A module of LLVM IR, held as lines of text and sorted into types, symbols, attributes and metadata. That is as much
// structure as the passes need.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "kernels/cross/ir/syntax.hpp"

namespace shim::cross::ir {

// A function or a global variable. The lines of a defined function are its header, the label of its first block, and
// the rest of its body without the closing brace. Any other symbol has one line.
struct Symbol {
  static Symbol function_declaration(std::string line) { return {true, false, {std::move(line)}}; }

  // The line that defines or declares it.
  std::string& header() { return lines.front(); }
  const std::string& header() const { return lines.front(); }
  // Replaces the header of a defined function.
  void set_header(const std::string& text) { header() = text + " {"; }

  // The global names in a function's body or a variable's initialiser.
  std::set<std::string> references() const;
  // Each parameter of a function, with its type, attributes and name.
  Lines parameters() const;
  // Whether any line contains the text.
  bool has(std::string_view text) const;
  // The type of a variable in that address space that is not constant. Empty for any other symbol.
  std::string variable_type(int address_space) const;
  // Replaces each line that contains the text by the lines that `replacement` returns for it.
  void replace_lines(std::string_view text, const std::function<std::string(const std::string&)>& replacement);
  // Replaces each name that is a key of `names` by its value.
  void rename(const std::map<std::string, std::string>& names);

  bool is_function = false;
  bool is_defined = false;
  Lines lines;
};

struct Layout {
  uint64_t size = 0;
  uint64_t alignment = 1;
};

struct Module {
  // LLVM requires numbered values (%1, %2, ...) to be consecutive, which would forbid adding or dropping a line. So
  // they get names that start with `prefix`, and so do values with very long names. Each reading of a module needs a
  // new prefix. The target and the named metadata are dropped.
  Module(std::string_view text, std::string_view prefix);
  // Reads more text into the module.
  void add(std::string_view text, std::string_view prefix = "");
  std::string text() const;

  // These symbols, and all that they refer to, directly or not.
  std::set<std::string> reachable_from(const Lines& roots) const;
  // The operands of a function's metadata node with a name such as "!kernel_arg_name". Strings are unquoted, and other
  // operands lose their type.
  Lines metadata_of(const Symbol& function, std::string_view name) const;
  Layout layout_of(std::string_view type) const;

  // The keys keep their %, @ or !.
  std::map<std::string, std::string> types;
  std::map<std::string, Symbol> symbols;
  std::map<std::string, std::string> metadata;
  Lines attributes;
  Lines definition_order;  // the names of the defined functions, in the order in which they were read

 private:
  void add_top_level_line(std::string line);
  Layout struct_layout(std::string_view type) const;

  bool has_opaque_pointers_ = false;
};

}  // namespace shim::cross::ir
