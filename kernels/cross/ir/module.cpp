#include "kernels/cross/ir/module.hpp"

#include <algorithm>
#include <bit>

#include "kernels/signature.hpp"
#include "support/text.hpp"

namespace shim::cross::ir {
namespace {

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Turns each %7 into %PREFIX7, and drops the line's comment and indentation.
std::string with_named_values(std::string_view line, std::string_view prefix) {
  const std::string named = replace_names(line, [&](std::string_view name) {
    const bool is_numbered = name[0] == '%' && is_all_digits(name.substr(1));
    return is_numbered ? format("%{}{}", prefix, name.substr(1)) : std::string(name);
  });
  return std::string(trim(named));
}

// LLVM prints no label for a numbered first block. Its number follows those of the numbered parameters.
std::string first_block_label(const Symbol& function, std::string_view prefix) {
  size_t numbered_parameters = 0;
  for (const std::string& parameter : function.parameters()) {
    const std::string name = parameter.substr(parameter.rfind('%') + 1);
    if (name.starts_with(prefix) && is_all_digits(name.substr(prefix.size()))) ++numbered_parameters;
  }
  return format("{}{}:", prefix.empty() ? "start" : prefix, numbered_parameters);
}

// The optimiser names a value after those that it came from, so names can grow without limit. LLVM cuts them at 1024
// characters as it reads, and then takes two different values for one. This limit leaves room for the suffixes that
// later stages add.
constexpr size_t kMaxNameLength = 256;
// A shortened name keeps its suffix, such as ".spill.addr", which tells the passes what LLVM made the value for.
constexpr size_t kKeptSuffixLength = 32;

void shorten_long_names(Symbol& function, std::string_view prefix) {
  std::map<std::string, std::string> names;
  for (std::string& line : function.lines) {
    const bool is_label = line.ends_with(':');
    const std::string name = is_label ? '%' + line.substr(0, line.size() - 1) : std::string(Instruction(line).result);
    if (name.size() <= kMaxNameLength) continue;
    const std::string suffix = name.substr(name.size() - kKeptSuffixLength);
    const std::string short_name = format("{}long{}.{}", prefix, names.size(), suffix);
    names.emplace(name, '%' + short_name);
    if (is_label) line = short_name + ':';
  }
  if (!names.empty()) function.rename(names);
}

// `line` may be the closing brace, which is not kept.
void add_body_line(Symbol& function, std::string line, std::string_view prefix) {
  const bool is_label = line.ends_with(':');
  if (function.lines.size() == 1 && !is_label) function.lines.push_back(first_block_label(function, prefix));
  if (is_label && is_all_digits(line.substr(0, line.size() - 1))) line.insert(0, prefix);
  if (line == "}") {
    shorten_long_names(function, prefix);
  } else {
    function.lines.push_back(std::move(line));
  }
}

// Such as `!3 = !{i32 1}`. A node that names a symbol is dropped, since the passes rename and remove symbols.
bool is_kept_metadata(std::string_view line) {
  return line[0] == '!' && is_all_digits(line.substr(1, line.find(' ') - 1)) && first_global(line).empty();
}

uint64_t scalar_size(std::string_view type) {
  if (type == "half") return 2;
  if (type == "float") return 4;
  if (type == "double") return 8;
  return (number_after(type, "i") + 7) / 8;
}

// Every target here rounds the size of a scalar or a vector up to a power of two, and aligns it to that size.
Layout naturally_aligned(uint64_t size) { return {std::bit_ceil(size), std::bit_ceil(size)}; }

}  // namespace

std::set<std::string> Symbol::references() const {
  if (!is_function) return globals_in(std::string_view(header()).substr(name_at(header()).size()));
  std::set<std::string> names;
  for (size_t index = 1; index < lines.size(); ++index) {
    if (contains(lines[index], "@")) names.merge(globals_in(lines[index]));
  }
  return names;
}

Lines Symbol::parameters() const {
  const std::string name = first_global(header());
  return bracketed_list(header(), header().find(name) + name.size());
}

bool Symbol::has(std::string_view text) const {
  return std::any_of(lines.begin(), lines.end(), [&](const std::string& line) { return contains(line, text); });
}

std::string Symbol::variable_type(int address_space) const {
  const std::string mark = format("addrspace({}) global ", address_space);  // the type follows
  const std::string_view line = std::string_view(header()).substr(is_function ? 0 : name_at(header()).size());
  const size_t at = line.find(mark);
  const bool is_variable = !is_function && at < line.find('"');  // a match in a string does not count
  return is_variable ? type_at(line.substr(at + mark.size())) : "";
}

void Symbol::replace_lines(std::string_view text, const std::function<std::string(const std::string&)>& replacement) {
  Lines result;
  for (std::string& line : lines) {
    if (!contains(line, text)) {
      result.push_back(std::move(line));
      continue;
    }
    const std::string code = replacement(line);
    for (const std::string_view instruction : split(code, '\n')) result.emplace_back(instruction);
  }
  lines = std::move(result);
}

void Symbol::rename(const std::map<std::string, std::string>& names) {
  for (std::string& line : lines) {
    line = replace_names(line, [&](std::string_view name) {
      std::string old_name(name);
      const auto found = names.find(old_name);
      if (found != names.end()) return found->second;
      return old_name;
    });
  }
}

Module::Module(std::string_view text, std::string_view prefix) { add(text, prefix); }

void Module::add(std::string_view text, std::string_view prefix) {
  Symbol* function = nullptr;  // the one whose body is being read
  for (const std::string_view raw_line : split(text, '\n')) {
    std::string line = with_named_values(raw_line, prefix);
    if (line.empty()) continue;
    has_opaque_pointers_ |= (contains(line, " ptr ") || contains(line, "(ptr ")) && !contains(line, "\"");
    if (function != nullptr) {
      const bool ends_function = line == "}";
      add_body_line(*function, std::move(line), prefix);
      if (ends_function) function = nullptr;
    } else if (line.starts_with("define ")) {
      const std::string name = first_global(line);
      definition_order.push_back(name);
      function = &symbols[name];
      *function = {.is_function = true, .is_defined = true, .lines = {line}};
    } else {
      add_top_level_line(std::move(line));
    }
  }
}

void Module::add_top_level_line(std::string line) {
  if (line.starts_with("declare ")) {
    symbols.try_emplace(first_global(line), Symbol::function_declaration(line));
  } else if (line[0] == '@') {
    const std::string name(name_at(line));
    const bool is_external = std::string_view(line).substr(name.size()).starts_with(" = extern");
    symbols[name] = {.is_function = false, .is_defined = !is_external, .lines = {line}};
  } else if (line[0] == '%') {
    const std::string name(name_at(line));
    types[name] = line.substr(name.size() + std::string_view(" = type ").size());
  } else if (line.starts_with("attributes ")) {
    attributes.push_back(std::move(line));
  } else if (is_kept_metadata(line)) {
    metadata[line.substr(0, line.find(' '))] = line.substr(line.find('=') + 2);
  }
}

std::string Module::text() const {
  // Without this line, the code would hold the name of a temporary file.
  std::string text = "source_filename = \"kernels\"\n";
  // LLVM 15 chooses between typed and opaque pointers by the first pointer that it reads.
  if (has_opaque_pointers_) text += "%first = type { ptr }\n";
  for (const auto& [name, type] : types) text += format("{} = type {}\n", name, type);
  for (const auto& [name, symbol] : symbols) {
    text += join(symbol.lines, "\n") + '\n';
    if (symbol.is_function && symbol.is_defined) text += "}\n";
  }
  text += join(attributes, "\n") + '\n';
  for (const auto& [name, node] : metadata) text += format("{} = {}\n", name, node);
  return text;
}

std::set<std::string> Module::reachable_from(const Lines& roots) const {
  std::set<std::string> reached(roots.begin(), roots.end());
  Lines worklist = roots;
  while (!worklist.empty()) {
    const Symbol& symbol = symbols.at(worklist.back());
    worklist.pop_back();
    for (const std::string& name : symbol.references()) {
      const bool is_new = reached.insert(name).second;
      if (is_new) worklist.push_back(name);
    }
  }
  return reached;
}

Lines Module::metadata_of(const Symbol& function, std::string_view name) const {
  const std::string attachment = format(" {} !", name);  // the node's number follows
  const size_t at = function.header().rfind(attachment);
  if (at == std::string::npos) return {};
  const uint64_t node = number_after(function.header().substr(at), attachment);
  Lines operands = bracketed_list(metadata.at(format("!{}", node)));
  for (std::string& operand : operands) {
    operand = operand[0] == '!' ? unquoted(operand) : operand.substr(operand.find(' ') + 1);
  }
  return operands;
}

Layout Module::layout_of(std::string_view type) const {
  if (type.ends_with('*') || type.starts_with("ptr")) return {8, 8};
  if (type[0] == '%') return layout_of(types.at(std::string(type)));
  if (type == "opaque") return {};
  if (type[0] == '{' || type.starts_with("<{")) return struct_layout(type);
  if (type[0] == '<') return naturally_aligned(number_after(type, "<") * layout_of(element_of(type)).size);
  if (type[0] == '[') {
    const Layout element = layout_of(type_at(type.substr(type.find(" x ") + 3)));
    return {number_after(type, "[") * element.size, element.alignment};
  }
  return naturally_aligned(scalar_size(type));
}

Layout Module::struct_layout(std::string_view type) const {
  const bool is_packed = type.starts_with("<{");
  Layout whole;
  for (const std::string& field_type : bracketed_list(type)) {
    const Layout field = layout_of(field_type);
    const uint64_t alignment = is_packed ? 1 : field.alignment;
    whole.size = round_up(whole.size, alignment) + field.size;
    whole.alignment = std::max(whole.alignment, alignment);
  }
  whole.size = round_up(whole.size, whole.alignment);
  return whole;
}

}  // namespace shim::cross::ir
