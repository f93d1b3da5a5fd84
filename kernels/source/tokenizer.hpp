// Splits PTX or C-like source into tokens: identifiers and numbers, quoted strings, and single punctuation characters.
// It skips whitespace and comments.
#pragma once

#include <string_view>

namespace shim {

class Tokenizer {
 public:
  enum class Language { c, ptx };
  Tokenizer(std::string_view text, Language language) : text_(text), language_(language) {}

  // A token is a view of the text. It is empty at the end of the text.
  std::string_view next();
  std::string_view peek() const { return Tokenizer(*this).next(); }
  // Reads tokens until position() is at or past that offset.
  void skip_to(size_t offset);

  // Whether the latest token was the first on its line.
  bool starts_line() const { return starts_line_; }
  // The offset at which the latest token ended.
  size_t position() const { return at_; }
  // Whether the text ended inside a block comment.
  bool comment_left_open() const { return comment_left_open_; }

 private:
  void skip_whitespace_and_comments();
  void skip_rest_of_string(char quote);
  void skip_rest_of_raw_string();
  void skip_rest_of_identifier(char first);
  bool is_identifier_character(char character) const;

  std::string_view text_;
  Language language_;
  size_t at_ = 0;
  bool starts_line_ = false;
  bool comment_left_open_ = false;
};

}  // namespace shim
