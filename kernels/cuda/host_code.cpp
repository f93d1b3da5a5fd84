// This is not a C++ parser. It splits the text into declarations by their brackets, and looks at the words before each
// one's parameter list. In doubt it keeps a declaration, and the compiler then says what is wrong with it.
#include "kernels/cuda/host_code.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "kernels/source/tokenizer.hpp"
#include "support/text.hpp"

namespace shim::cuda {
namespace {

using Token = std::string_view;
using Tokens = std::span<const Token>;
using Macros = std::multimap<std::string, std::vector<std::string>, std::less<>>;  // the tokens of each definition

bool is_one_of(Token token, std::initializer_list<Token> words) {
  return std::find(words.begin(), words.end(), token) != words.end();
}

bool is_word(Token token) { return token[0] == '_' || (lower(token)[0] >= 'a' && lower(token)[0] <= 'z'); }

// Such as FORCE_INLINE, but not T.
bool looks_like_macro(Token token) {
  const auto is_small_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  return token.size() > 3 && is_word(token) && std::none_of(token.begin(), token.end(), is_small_letter);
}

// The tokens outside preprocessor directives. The macros that those define are added to `macros`.
std::vector<Token> read_code(std::string_view text, Macros& macros) {
  std::vector<Token> code;
  std::vector<std::vector<std::string>> directives;
  bool is_in_directive = false;
  Tokenizer tokens(text, Tokenizer::Language::c);
  for (Token token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (tokens.starts_line()) is_in_directive = token == "#";
    if (!is_in_directive) {
      code.push_back(token);
    } else if (tokens.starts_line()) {
      directives.emplace_back();
    } else {
      directives.back().emplace_back(token);
    }
  }
  for (const auto& words : directives) {
    if (words.size() >= 2 && words[0] == "define")
      macros.emplace(words[1], std::vector(words.begin() + 2, words.end()));
  }
  return code;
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

// The position after a leading `template <...>`, or 0 if there is none.
size_t after_template_parameters(Tokens code) {
  if (code.size() < 2 || code[0] != "template" || code[1] != "<") return 0;
  int depth = 0;
  for (size_t at = 1; at < code.size(); ++at) {
    if (code[at] == "(") at = closing_bracket(code, at);
    if (code[at] == "<") ++depth;
    if (code[at] == ">") --depth;
    if (depth == 0) return at + 1;
  }
  return code.size();
}

// The first declaration of some code.
struct Declaration {
  size_t length = 0;
  Tokens head;  // what stands between the template parameters and the body or the semicolon
};

// A namespace or an `extern "C"` block ends at its opening brace here, so that its contents come next.
Declaration first_declaration(Tokens code) {
  const size_t start = after_template_parameters(code);
  for (size_t at = start; at < code.size(); ++at) {
    const Tokens head = code.subspan(start, at - start);
    if (code[at] == ";" || code[at] == "}") return {at + 1, head};
    if (code[at] == "{") {
      const bool is_namespace = std::count(head.begin(), head.end(), "namespace") > 0;
      const bool is_extern_block = !head.empty() && head.back().starts_with('"');
      if (is_namespace || is_extern_block) return {at + 1, {}};
      return {closing_bracket(code, at) + 1, head};
    }
    if (code[at] != "(") continue;
    // A macro that stands for whole declarations needs no semicolon.
    const bool is_macro_call = head.size() == 1 && looks_like_macro(head[0]);
    at = closing_bracket(code, at);
    const bool ends_line = at + 1 < code.size() && std::count(code[at].data(), code[at + 1].data(), '\n') > 0;
    if (is_macro_call && ends_line && code[at + 1] != "{") return {at + 1, {}};
  }
  return {code.size(), {}};
}

class HostFunctionFinder {
 public:
  explicit HostFunctionFinder(const Macros& macros) : macros_(macros) {}

  bool is_host_function(Tokens head) const {
    const auto parameters = std::find(head.begin(), head.end(), "(");
    const Tokens before(head.begin(), parameters);
    if (parameters == head.end() || before.size() < 2 || !is_word(before.front())) return false;

    const bool is_operator = std::count(before.begin(), before.end(), "operator") > 0;
    const auto rules_out_function = [&](Token token) {
      return is_one_of(token, {"typedef", "using", "struct", "class", "union", "enum", "alignas", "__align__"}) ||
             (!is_operator && is_one_of(token, {"=", "["}));
    };
    if (std::any_of(before.begin(), before.end(), rules_out_function)) return false;

    // An unknown macro before the name may hide __device__.
    const auto is_unknown_macro = [&](Token token) { return looks_like_macro(token) && !macros_.contains(token); };
    if (std::any_of(before.begin(), before.end() - 1, is_unknown_macro)) return false;
    std::set<Token> seen;
    return std::none_of(head.begin(), head.end(), [&](Token token) { return marks_device_code(token, seen); });
  }

 private:
  // True for a macro too, if any of its definitions has such a word.
  bool marks_device_code(Token token, std::set<Token>& seen) const {
    if (is_one_of(token, {"__global__", "__device__", "__constant__", "__shared__", "constexpr"})) return true;
    if (!seen.insert(token).second) return false;
    for (auto [macro, end] = macros_.equal_range(token); macro != end; ++macro) {
      for (const std::string& word : macro->second) {
        if (marks_device_code(word, seen)) return true;
      }
    }
    return false;
  }

  const Macros& macros_;
};

// The tokens are views of `text`.
void blank_host_functions(std::string& text, Tokens code, const HostFunctionFinder& finder) {
  while (!code.empty()) {
    const Declaration declaration = first_declaration(code);
    if (finder.is_host_function(declaration.head)) {
      for (const Token token : code.first(declaration.length)) {
        const auto first = text.begin() + (token.data() - text.data());
        std::replace_if(
            first, first + std::ssize(token), [](char letter) { return letter != '\n'; }, ' ');
      }
    }
    code = code.subspan(declaration.length);
  }
}

}  // namespace

Source without_host_functions(Source source) {
  std::vector<std::string*> texts{&source.text};
  for (Source::Header& header : source.headers) texts.push_back(&header.text);
  Macros macros;
  std::vector<std::vector<Token>> code;
  code.reserve(texts.size());
  for (const std::string* text : texts) code.push_back(read_code(*text, macros));
  const HostFunctionFinder finder(macros);
  for (size_t index = 0; index < texts.size(); ++index) blank_host_functions(*texts[index], code[index], finder);
  return source;
}

}  // namespace shim::cuda
