#include "kernels/source/tokenizer.hpp"

#include <algorithm>
#include <string>

namespace shim {

bool Tokenizer::is_identifier_character(char character) const {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '_' || character == '$' ||
         (language_ == Language::ptx && character == '%');
}

void Tokenizer::skip_whitespace_and_comments() {
  starts_line_ = at_ == 0;
  while (at_ < text_.size()) {
    const std::string_view rest = text_.substr(at_);
    if (static_cast<unsigned char>(rest[0]) <= ' ') {
      starts_line_ |= rest[0] == '\n';
      ++at_;
    } else if (rest.starts_with("\\\n")) {
      at_ += 2;
    } else if (rest.starts_with("//")) {
      // In C, a backslash at the end of a line continues the comment.
      size_t end = rest.find('\n');
      while (language_ == Language::c && end != std::string_view::npos && rest[end - 1] == '\\') {
        end = rest.find('\n', end + 1);
      }
      at_ += std::min(end, rest.size());
    } else if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      comment_left_open_ = end == std::string_view::npos;
      at_ += comment_left_open_ ? rest.size() : end + 2;
    } else {
      return;
    }
  }
}

// A quote that is never closed, as in the prose of an #error, ends with its line.
void Tokenizer::skip_rest_of_string(char quote) {
  while (at_ < text_.size() && text_[at_] != '\n') {
    const char character = text_[at_];
    ++at_;
    if (character == quote) return;
    if (character == '\\' && at_ < text_.size()) ++at_;
  }
}

// The token so far is the prefix, such as R, and a quote comes next. With no closing delimiter it is no raw string.
void Tokenizer::skip_rest_of_raw_string() {
  constexpr size_t kMaxDelimiter = 16;
  const size_t length = text_.substr(at_ + 1, kMaxDelimiter + 1).find('(');
  if (length == std::string_view::npos) return;
  const std::string ending = ')' + std::string(text_.substr(at_ + 1, length)) + '"';
  const size_t end = text_.find(ending, at_);
  if (end != std::string_view::npos) at_ = end + ending.size();
}

// In PTX a dot starts a new token, as in ".param.u64", except within a number such as "8.5".
void Tokenizer::skip_rest_of_identifier(char first) {
  const bool is_number = first >= '0' && first <= '9';
  for (; at_ < text_.size(); ++at_) {
    const char character = text_[at_];
    const bool separates_digits =
        character == '\'' && at_ + 1 < text_.size() && is_identifier_character(text_[at_ + 1]);
    if (!is_identifier_character(character) && !(is_number && (character == '.' || separates_digits))) return;
  }
}

std::string_view Tokenizer::next() {
  skip_whitespace_and_comments();
  if (at_ == text_.size()) return {};
  const size_t start = at_;
  const char first = text_[start];
  ++at_;
  if (first == '"' || (first == '\'' && language_ == Language::c)) {
    skip_rest_of_string(first);
  } else if (is_identifier_character(first) || (first == '.' && language_ == Language::ptx)) {
    skip_rest_of_identifier(first);
    if (language_ == Language::c && text_.substr(start).starts_with("R\"")) skip_rest_of_raw_string();
  }
  return text_.substr(start, at_ - start);
}

void Tokenizer::skip_to(size_t offset) {
  while (at_ < std::min(offset, text_.size())) next();
}

}  // namespace shim
