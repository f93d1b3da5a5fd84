// The number types of arguments and buffers, and their conversion to and from text. The locale is never used.
#pragma once

#include <gpushim.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpushim::cli {

enum class Notation { kText, kJson };

struct NumberType {
  std::string_view name;
  std::string_view numpy_code;  // without the byte order
  gpushim_type type;
  size_t size;
  // Appends the shortest text that reads back as the same value.
  void (*append)(std::string& text, const char* value, Notation notation);

  // The members below are for arguments on the command line. They are unset for types that come only from .npy files.
  void (*parse)(std::string_view text, void* value) = nullptr;  // throws UsageError
  // Fills `values` with first, first + 1, and so on.
  void (*count_from)(uint64_t first, std::span<char> values) = nullptr;
  uint64_t max_range_value = 0;  // the last value that a `range:` buffer may have
};

std::span<const NumberType> number_types();
// Null unless it is a type of number.
const NumberType* find_number_type(gpushim_type type);

// Whether the whole text has the form of a number, even if it is out of range. An integer also counts as a real.
bool is_integer(std::string_view text);
bool is_real(std::string_view text);

// The shortest text that reads back as the same value.
std::string number_text(double value, Notation notation);

// These throw UsageError.
const NumberType& number_type(std::string_view name);
uint64_t parse_size(std::string_view text);

// Splits at commas, and trims the spaces around each item. Empty text gives no items.
std::vector<std::string_view> split_list(std::string_view text);

}  // namespace gpushim::cli
