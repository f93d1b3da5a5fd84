#include "kernels/source/image_uses.hpp"

#include <algorithm>
#include <array>

#include "kernels/source/tokenizer.hpp"

namespace shim {
namespace {

// The PixelType bit of a read_image or write_image function, or 0 for any other name.
uint32_t pixel_type_of_function(std::string_view name) {
  if (!name.starts_with("read_image") && !name.starts_with("write_image")) return 0;
  const std::string_view suffix = name.substr(name.find("image") + 5);
  if (suffix == "f" || suffix == "h") return uint32_t(PixelType::real);
  if (suffix == "i") return uint32_t(PixelType::signed_integer);
  return suffix == "ui" ? uint32_t(PixelType::unsigned_integer) : 0;
}

bool is_image_function(std::string_view name) {
  constexpr std::array kQueries{"get_image_width",      "get_image_height",        "get_image_depth",
                                "get_image_array_size", "get_image_channel_order", "get_image_channel_data_type",
                                "get_image_dim"};
  return pixel_type_of_function(name) != 0 || std::find(kQueries.begin(), kQueries.end(), name) != kQueries.end();
}

// Follows the brackets and the directives from the start of a function's body.
class BodyNesting {
 public:
  void pass_directive(std::string_view name) {
    if (name.starts_with("if")) ++conditionals_;
    // A branch that began before the body has ended, so what follows may not be part of the function at all.
    if (conditionals_ == 0 && (name == "endif" || name == "else" || name.starts_with("elif"))) has_ended_ = true;
    if (conditionals_ > 0 && name == "endif") --conditionals_;
  }

  void pass_token(std::string_view token, bool follows_macro) {
    if (token == "{") ++braces_;
    if (token == "}") --braces_;
    if (token == "(" && (follows_macro || macro_brackets_ > 0)) ++macro_brackets_;
    if (token == ")" && macro_brackets_ > 0) --macro_brackets_;
    if (braces_ <= 0) has_ended_ = true;
  }

  bool is_outside_braces() const { return braces_ <= 0; }
  // Whether the compiler is sure to see the current token, as a part of this function.
  bool is_certain() const { return !has_ended_ && conditionals_ == 0 && macro_brackets_ == 0; }

 private:
  int braces_ = 0, conditionals_ = 0, macro_brackets_ = 0;
  bool has_ended_ = false;
};

}  // namespace

struct ImageUses::BodyUses {
  uint32_t direct_types = 0;  // of the built-in functions that take the parameter as their first argument
  bool has_other_use = false;
  bool has_certain_use = false;
};

ImageUses::ImageUses(const Source& source) : may_hide_uses_(!source.is_self_contained) {
  add_tokens(source.text, /*is_header=*/false);
  for (const Source::Header& header : source.headers) add_tokens(header.text, /*is_header=*/true);
  for (size_t index = 0; index < tokens_.size(); ++index) {
    const auto& [text, is_in_directive, is_conditional] = tokens_[index];
    const std::string_view next = text_at(index + 1);
    named_types_ |= pixel_type_of_function(text);
    if (is_in_directive) names_in_directives_.insert(text);
    if (is_in_directive && text == "define") macros_.insert(next);
    const bool pastes = text == "#" && next == "#" && next.data() == text.data() + 1;
    may_hide_uses_ |= pastes || text == "overloadable" || text == "__overloadable__";
  }
  may_hide_uses_ |= std::any_of(macros_.begin(), macros_.end(), is_image_function);
}

void ImageUses::add_tokens(std::string_view text, bool is_header) {
  Tokenizer tokenizer(text, Tokenizer::Language::c);
  bool is_in_directive = false;
  int conditionals = 0;
  for (std::string_view token = tokenizer.next(); !token.empty(); token = tokenizer.next()) {
    if (tokenizer.starts_line()) is_in_directive = token == "#";
    const std::string_view directive = tokenizer.starts_line() && token == "#" ? tokenizer.peek() : "";
    if (directive.starts_with("if")) ++conditionals;
    if (directive == "endif") --conditionals;
    tokens_.push_back({token, is_in_directive, is_header || conditionals != 0});
  }
}

size_t ImageUses::find_body(std::string_view kernel) const {
  size_t name = 0, mentions = 0, functions = 0;
  for (size_t index = 0; index < tokens_.size(); ++index) {
    if (text_at(index) != kernel) continue;
    ++mentions;
    if (text_at(index + 1) != "(") continue;
    ++functions;
    name = index;
  }
  // Where an #if may leave this function out, any other mention may be how a macro defines the real one.
  if (functions != 1 || macros_.contains(kernel) || (tokens_[name].is_conditional && mentions > 1)) return SIZE_MAX;
  for (size_t index = name; index < tokens_.size(); ++index) {
    if (tokens_[index].is_in_directive || text_at(index) == ";") break;
    if (text_at(index) == "{") return text_at(index - 1) == ")" ? index : SIZE_MAX;
  }
  return SIZE_MAX;
}

// Macros and #if can unbalance the braces, so it reads on to the next kernel. That can only add uses.
ImageUses::BodyUses ImageUses::find_uses(size_t body, std::string_view parameter) const {
  BodyUses uses;
  BodyNesting nesting;
  for (size_t index = body; index < tokens_.size(); ++index) {
    const auto& [text, is_in_directive, is_conditional] = tokens_[index];
    if (is_in_directive) {
      if (text_at(index - 1) == "#") nesting.pass_directive(text);
      uses.has_other_use |= text == "include";
      continue;
    }
    if ((text == "kernel" || text == "__kernel") && nesting.is_outside_braces()) break;
    nesting.pass_token(text, macros_.contains(text_at(index - 1)));
    if (text != parameter) continue;
    const std::string_view function = text_at(index - 1) == "(" ? text_at(index - 2) : "";
    uses.has_other_use |= !is_image_function(function);
    uses.direct_types |= pixel_type_of_function(function);
    // After any other use, the name may have been declared again for another image.
    uses.has_certain_use |= pixel_type_of_function(function) != 0 && nesting.is_certain() && !uses.has_other_use;
  }
  return uses;
}

uint32_t ImageUses::pixel_types(std::string_view kernel, std::string_view parameter) const {
  const size_t body = may_hide_uses_ ? SIZE_MAX : find_body(kernel);
  if (body == SIZE_MAX) return 0;
  const BodyUses uses = find_uses(body, parameter);
  if (!uses.has_certain_use) return 0;
  return uses.has_other_use || names_in_directives_.contains(parameter) ? named_types_ : uses.direct_types;
}

ImageKind ImageUses::kind_of_typedef(std::string_view name) const {
  std::set<ImageKind> kinds;
  for (size_t index = 1; index < tokens_.size(); ++index) {
    if (text_at(index) == name && text_at(index + 1) == ";") kinds.insert(image_kind_named(text_at(index - 1)));
  }
  return kinds.size() == 1 && !may_hide_uses_ ? *kinds.begin() : ImageKind::none;
}

}  // namespace shim
