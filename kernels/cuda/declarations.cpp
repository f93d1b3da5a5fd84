#include "kernels/cuda/declarations.hpp"

#include <algorithm>
#include <optional>

#include "kernels/source/tokenizer.hpp"

namespace shim::cuda {
namespace {

bool is_small_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

bool is_word(Token token) {
  return token[0] == '_' || is_small_letter(token[0]) || (token[0] >= 'A' && token[0] <= 'Z');
}

// The parentheses after one of these are not a function's.
bool takes_parentheses(Token token) {
  return is_one_of(token, {"__align__", "alignas", "__attribute__", "__declspec", "decltype", "__launch_bounds__",
                           "__cluster_dims__"});
}

// The position of the bracket that closes the one at `open`, or of the last token.
size_t closing_bracket(Tokens code, size_t open) {
  int depth = 0;
  for (size_t at = open; at < code.size(); ++at) {
    if (is_one_of(code[at], {"(", "{", "["})) ++depth;
    if (is_one_of(code[at], {")", "}", "]"})) --depth;
    if (depth == 0) return at;
  }
  return code.size() - 1;
}

// Likewise for the < of a template.
size_t closing_angle(Tokens code, size_t open) {
  int depth = 0;
  for (size_t at = open; at < code.size(); ++at) {
    if (code[at] == "(") at = closing_bracket(code, at);
    if (code[at] == "<") ++depth;
    if (code[at] == ">") --depth;
    if (depth == 0) return at;
  }
  return code.size() - 1;
}

bool is_class_keyword(Token token) { return is_one_of(token, {"struct", "class", "union", "enum"}); }

// Rules out an alias, and a class. A function may still return a `struct X`.
bool may_be_function(Tokens head) {
  if (head.size() < 3 || has_any(head, {"typedef", "using"})) return false;
  return !is_class_keyword(head.front()) || head.back() == ")";
}

// Nothing if this is no function. The name is the word before the first parenthesis, or before the template arguments
// that precede it.
std::optional<Token> function_name(Tokens head) {
  if (!may_be_function(head)) return std::nullopt;
  for (size_t at = 0; at + 2 < head.size(); ++at) {
    const size_t name = at;
    if (head[name] == "operator") return head[name];
    if (is_one_of(head[name], {"=", "["})) return std::nullopt;
    if (head[at + 1] == "<") at = closing_angle(head, at + 1);
    if (at + 2 >= head.size() || head[at + 1] != "(") continue;
    if (takes_parentheses(head[name])) {
      at = closing_bracket(head, at + 1);
      continue;
    }
    const bool is_call_or_pointer = name == 0 || head[at + 2] == "*";
    if (is_call_or_pointer) return std::nullopt;
    return head[name];
  }
  return std::nullopt;
}

// For a type or a variable. It errs on the side of too many.
std::vector<Token> declared_names(Tokens tokens) {
  std::vector<Token> names;
  const bool is_enumeration = has_any(tokens.first(std::min<size_t>(tokens.size(), 3)), {"enum"});
  bool is_in_initializer = false;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (is_one_of(tokens[at], {"=", ","})) is_in_initializer = tokens[at] == "=";
    const bool opens_contents = is_one_of(tokens[at], {"{", "["}) && !is_enumeration;
    if (opens_contents || (is_in_initializer && tokens[at] == "(")) at = closing_bracket(tokens, at);
    if (at + 1 >= tokens.size() || is_in_initializer || !is_word(tokens[at])) continue;
    const bool follows_keyword =
        at > 0 && (is_class_keyword(tokens[at - 1]) || tokens[at - 1] == ")");  // of an attribute
    const bool ends_declarator = is_one_of(tokens[at + 1], {"=", ";", ",", "[", "{", "}", "("}) ||
                                 (tokens[at + 1] == ")" && at > 0 && tokens[at - 1] == "*");
    if (follows_keyword || ends_declarator) names.push_back(tokens[at]);
    // What a template's arguments mention is not declared here.
    if (tokens[at + 1] == "<") at = closing_angle(tokens, at + 1);
  }
  return names;
}

// The position of the ;, { or } that ends the head, or of the last token of a macro's call.
size_t end_of_head(Tokens code, size_t start) {
  if (looks_like_macro(code[start]) && code[start].find("NAMESPACE") != Token::npos) {  // as in CUB_NAMESPACE_END
    const bool has_arguments = start + 1 < code.size() && code[start + 1] == "(";
    return has_arguments ? closing_bracket(code, start + 1) : start;
  }
  bool has_initializers = false;  // as a constructor does
  for (size_t at = start; at < code.size(); ++at) {
    has_initializers |= code[at] == ":" && at > start && code[at - 1] == ")";
    if (has_initializers && code[at] == "{" && is_word(code[at - 1])) {
      at = closing_bracket(code, at);
      continue;
    }
    if (is_one_of(code[at], {";", "{", "}"})) return at;
    if (code[at] != "(") continue;
    // A macro that stands for whole declarations needs no semicolon.
    const bool is_macro_call = at == start + 1 && looks_like_macro(code[start]);
    at = closing_bracket(code, at);
    const bool ends_line = at + 1 < code.size() && std::count(code[at].data(), code[at + 1].data(), '\n') > 0;
    if (is_macro_call && ends_line && code[at + 1] != "{") return at;
  }
  return code.size() - 1;
}

Declaration first_declaration(Tokens code) {
  const bool is_template = code.size() > 2 && code[0] == "template" && code[1] == "<";
  const size_t start = std::min(is_template ? closing_angle(code, 1) + 1 : 0, code.size() - 1);
  size_t end = end_of_head(code, start);
  Declaration found;
  found.head = code.subspan(start, end - start);
  const Tokens head = found.head;
  const std::optional<Token> function = function_name(head);
  found.is_function = function.has_value();

  // A namespace or an `extern "C"` block ends at its opening brace here, so that its contents come next.
  const bool opens_scope =
      code[end] == "{" && (head.empty() || has_any(head, {"namespace"}) || head.back().starts_with('"'));
  const bool is_call = head.size() > 1 && head[1] == "(" && !found.is_function;
  if (code[end] == "{" && !opens_scope) {
    const size_t close = closing_bracket(code, end);
    found.body = code.subspan(end + 1, std::max(close, end + 1) - end - 1);
    end = close;
    // A type or an initializer goes on to its semicolon.
    while (!found.is_function && !is_call && end + 1 < code.size() && code[end] != ";") ++end;
  }
  found.whole = code.first(end + 1);

  const bool is_using_directive = head.size() > 1 && head[0] == "using" && head[1] == "namespace";
  const bool closes_scope = code[end] == "}" && !found.is_function;
  const bool declares_nothing = opens_scope || closes_scope || is_call || is_using_directive || head.size() < 2;
  if (declares_nothing) {
    found.is_function = false;
  } else if (function) {
    found.names = {*function};
  } else {
    found.names = declared_names(found.whole.subspan(start));
  }
  return found;
}

}  // namespace

bool is_one_of(Token token, std::initializer_list<Token> words) {
  return std::find(words.begin(), words.end(), token) != words.end();
}

bool has_any(Tokens tokens, std::initializer_list<Token> words) {
  return std::any_of(tokens.begin(), tokens.end(), [&](Token token) { return is_one_of(token, words); });
}

bool looks_like_macro(Token token) {
  return token.size() > 3 && is_word(token) && std::none_of(token.begin(), token.end(), is_small_letter);
}

TokenizedFile::TokenizedFile(std::string_view text) {
  bool is_in_directive = false;
  Tokenizer tokens(text, Tokenizer::Language::c);
  for (Token token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (tokens.starts_line()) is_in_directive = token == "#";
    if (tokens.starts_line() && is_in_directive) directives.emplace_back();
    std::vector<Token>& list = is_in_directive ? directives.back() : code;
    list.push_back(token);
  }
}

std::vector<Declaration> split_declarations(Tokens code) {
  std::vector<Declaration> declarations;
  while (!code.empty()) {
    declarations.push_back(first_declaration(code));
    code = code.subspan(declarations.back().whole.size());
  }
  return declarations;
}

}  // namespace shim::cuda
