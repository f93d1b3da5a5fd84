#include "kernels/cross/ir/syntax.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace shim::cross::ir {
namespace {

// Each end_of function returns the offset just past the thing that starts at the given offset.

// IR escapes a quote within a string as \22, so the next quote ends the string.
size_t end_of_string(std::string_view text, size_t quote) {
  return std::min(text.find('"', quote + 1), text.size() - 1) + 1;
}

// The passes spend much of their time here, and find_first_not_of() would search a list for each character.
bool is_in_name(char character) {
  const bool is_letter = (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
  const bool is_digit = character >= '0' && character <= '9';
  return is_letter || is_digit || character == '_' || character == '.' || character == '$' || character == '-';
}

size_t end_of_name(std::string_view text, size_t sigil) {
  if (text.substr(sigil + 1).starts_with('"')) return end_of_string(text, sigil + 1);
  size_t end = sigil + 1;
  while (end < text.size() && is_in_name(text[end])) ++end;
  return end;
}

// Plain text is all but names, strings and comments.
size_t end_of_plain_text(std::string_view text) {
  size_t end = 0;
  while (end < text.size() && text[end] != '%' && text[end] != '@' && text[end] != '"' && text[end] != ';') ++end;
  return end;
}

// A group is a bracket with all that it encloses, or a string, or else a single character.
size_t end_of_group(std::string_view text, size_t at) {
  int depth = 0;
  do {
    const char character = text[at];
    if (character == '(' || character == '[' || character == '{' || character == '<') ++depth;
    if (character == ')' || character == ']' || character == '}' || character == '>') --depth;
    at = character == '"' ? end_of_string(text, at) : at + 1;
  } while (depth > 0 && at < text.size());
  return at;
}

bool starts_with_name(std::string_view text) { return text.starts_with('%') || text.starts_with('@'); }

// Cuts a line into names, strings and the text between them, and calls `visit` with each. It stops at a comment.
template <class Visit>
void for_each_part(std::string_view line, const Visit& visit) {
  while (!line.empty() && line[0] != ';') {
    size_t length = 0;
    if (starts_with_name(line)) {
      length = end_of_name(line, 0);
    } else if (line[0] == '"') {
      length = end_of_string(line, 0);
    } else {
      length = end_of_plain_text(line);
    }
    visit(line.substr(0, length));
    line.remove_prefix(length);
  }
}

}  // namespace

Instruction::Instruction(std::string_view line) {
  constexpr std::string_view kAssignment = " = ";
  constexpr std::string_view kTailCall = "tail ";
  if (line.starts_with('%')) {
    result = name_at(line);
    line.remove_prefix(result.size() + kAssignment.size());
  }
  if (line.starts_with(kTailCall)) line.remove_prefix(kTailCall.size());
  opcode = line.substr(0, line.find(' '));
  rest = trim(line.substr(opcode.size()));
}

std::string_view name_at(std::string_view text) { return text.substr(0, end_of_name(text, 0)); }

std::string first_global(std::string_view line) {
  std::string first;
  for_each_part(line, [&](std::string_view part) {
    if (first.empty() && part[0] == '@') first = part;
  });
  return first;
}

std::set<std::string> globals_in(std::string_view line) {
  std::set<std::string> names;
  for_each_part(line, [&](std::string_view part) {
    if (part[0] == '@') names.emplace(part);
  });
  return names;
}

std::string replace_names(std::string_view line, const std::function<std::string(std::string_view)>& replacement) {
  std::string result;
  for_each_part(line, [&](std::string_view part) {
    if (starts_with_name(part)) {
      result += replacement(part);
    } else {
      result += part;
    }
  });
  return result;
}

Lines split_list(std::string_view text) {
  Lines items;
  size_t start = 0;
  while (start < text.size()) {
    size_t end = start;
    while (end < text.size() && text[end] != ',') end = end_of_group(text, end);
    items.emplace_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return items;
}

Lines bracketed_list(std::string_view text, size_t from) {
  const size_t open = text.find_first_of("({", from);
  const size_t close = end_of_group(text, open) - 1;
  return split_list(trim(text.substr(open + 1, close - open - 1)));
}

std::string value_of(std::string_view operand) { return std::string(operand.substr(operand.rfind(' ') + 1)); }

uint64_t number_after(std::string_view text, std::string_view prefix) {
  const size_t at = text.find(prefix);
  if (at == std::string_view::npos) return 0;
  text.remove_prefix(at + prefix.size());
  return parse_unsigned(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

std::string type_at(std::string_view text) {
  const bool is_bracketed = text[0] == '[' || text[0] == '<' || text[0] == '{';
  size_t end = is_bracketed ? end_of_group(text, 0) : end_of_name(text, 0);
  // Any number of address spaces and stars may follow, as in "i8 addrspace(1)**".
  while (true) {
    if (text.substr(end).starts_with(" addrspace(")) {
      end = text.find(')', end) + 1;
    } else if (text.substr(end).starts_with('*')) {
      ++end;
    } else {
      return std::string(text.substr(0, end));
    }
  }
}

std::string pointer_to(const std::string& type) { return type.starts_with("ptr") ? "ptr" : type + '*'; }

uint64_t lanes_of(std::string_view type) {
  return type.starts_with('<') && type.ends_with('>') ? number_after(type, "<") : 0;
}

std::string element_of(std::string_view type) {
  return lanes_of(type) != 0 ? type_at(type.substr(type.find(" x ") + 3)) : std::string(type);
}

void replace_outside_strings(std::string& line, std::string_view from, std::string_view to) {
  size_t at = line.find(from);
  while (at != std::string::npos) {
    const bool is_in_string = std::count(line.begin(), line.begin() + std::ptrdiff_t(at), '"') % 2 != 0;
    if (is_in_string) {
      at = line.find(from, at + 1);
    } else {
      line.replace(at, from.size(), to);
      at = line.find(from, at + to.size());
    }
  }
}

std::string unquoted(std::string_view text) {
  const size_t quote = text.find('"');
  if (quote == std::string_view::npos) return std::string(text.substr(1));
  std::string bytes;
  size_t at = quote + 1;
  while (text[at] != '"') {
    if (text[at] != '\\') {
      bytes += text[at];
      at += 1;
    } else if (text[at + 1] == '\\') {
      bytes += '\\';
      at += 2;
    } else {  // a backslash and two hexadecimal digits
      bytes += char(parse_unsigned(text.substr(at + 1, 2), 16).value_or(0));
      at += 3;
    }
  }
  return bytes;
}

std::string quoted(std::string_view bytes) {
  std::string text = "c\"";
  for (const char byte : bytes) text += format("\\{:02X}", byte & 0xFF);
  return text + '"';
}

std::string fill_template(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string result;
  bool is_name = false;  // the parts between dollar signs alternate between text and names
  for (const std::string_view part : split(text, '$')) {
    result += is_name ? std::string_view(values.at(std::string(part))) : part;
    is_name = !is_name;
  }
  return result;
}

}  // namespace shim::cross::ir
