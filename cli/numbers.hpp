// The number types of arguments and buffers, to and from text. No locale has a say.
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

  // The rest is null for the types that only a .npy file can bring.
  void (*parse)(std::string_view text, void* value) = nullptr;  // throws UsageError
  void (*count_from)(uint64_t first, std::span<char> values) = nullptr;
  uint64_t largest = 0;
};

std::span<const NumberType> number_types();

// Whether all of the text has the form of a number, in range or not. Every integer is a real too.
bool is_integer(std::string_view text);
bool is_real(std::string_view text);

// These throw UsageError.
const NumberType& number_type(std::string_view name);
uint64_t parse_size(std::string_view text);

// The items between commas, without the spaces around them. Empty text has none.
std::vector<std::string_view> split_list(std::string_view text);

}  // namespace gpushim::cli
