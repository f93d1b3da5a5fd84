// Splits C++ into its declarations at namespace scope. This is not a parser: it goes by brackets and a few keywords,
// and sees both branches of an #if.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace shim::cuda {

using Token = std::string_view;  // a view of the file's text
using Tokens = std::span<const Token>;

bool is_one_of(Token token, std::initializer_list<Token> words);
bool has_any(Tokens tokens, std::initializer_list<Token> words);
// Such as FORCE_INLINE, but not T.
bool looks_like_macro(Token token);

struct TokenizedFile {
  explicit TokenizedFile(std::string_view text);

  std::vector<Token> code;                     // what is outside preprocessor directives
  std::vector<std::vector<Token>> directives;  // each starts with its #
};

struct Declaration {
  Tokens whole;
  Tokens head;  // from after the template parameters to the first brace or the semicolon
  Tokens body;  // between those braces
  bool is_function = false;
  // What it declares. There are none for the start or end of a namespace, a macro's call, a static_assert and the like.
  std::vector<Token> names;
};

std::vector<Declaration> split_declarations(Tokens code);

}  // namespace shim::cuda
