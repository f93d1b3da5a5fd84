// Only built-in types are recognised. A typedef or a struct is unknown, so a value is never shown as the wrong type.
#include "loader/forward/kernel_parameters.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "loader/forward/number_text.hpp"
#include "support/half.hpp"
#include "support/text.hpp"

namespace shim::forward {
namespace {

using ParameterKind = KernelParameter::Kind;

struct BuiltInType {
  std::string_view spellings;  // with a comma on each side of each
  ParameterKind kind;
  size_t size;
};

// PTX's integer types say nothing of the sign, and a pointer is .u64 too. So they are left to be shown as bits.
constexpr auto kBuiltInTypes = std::to_array<BuiltInType>({
    {",char,signed char,", ParameterKind::signed_number, 1},
    {",short,", ParameterKind::signed_number, 2},
    {",int,", ParameterKind::signed_number, 4},
    {",long,long long,longlong,", ParameterKind::signed_number, 8},
    {",uchar,unsigned char,bool,", ParameterKind::unsigned_number, 1},
    {",ushort,unsigned short,", ParameterKind::unsigned_number, 2},
    {",uint,unsigned,unsigned int,", ParameterKind::unsigned_number, 4},
    {",ulong,unsigned long,unsigned long long,ulonglong,", ParameterKind::unsigned_number, 8},
    {",half,__half,.f16,", ParameterKind::real, 2},
    {",float,.f32,", ParameterKind::real, 4},
    {",double,.f64,", ParameterKind::real, 8},
    {",.u8,.s8,.b8,", ParameterKind::unknown, 1},
    {",.u16,.s16,.b16,", ParameterKind::unknown, 2},
    {",.u32,.s32,.b32,", ParameterKind::unknown, 4},
    {",.u64,.s64,.b64,", ParameterKind::unknown, 8},
});

bool is_word_letter(char letter) {
  const bool is_letter = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
  return is_letter || (letter >= '0' && letter <= '9') || letter == '_' || letter == '.' || letter == '$';
}

// Splits the list at its own commas. Whatever is in brackets of any kind is dropped, and a `?` marks the place of a
// template's arguments or an array's size.
std::vector<std::string> top_level_declarations(std::string_view list) {
  std::vector<std::string> declarations(1);
  int depth = 0;
  for (const char letter : list) {
    if (letter == '(' || letter == '<' || letter == '[' || letter == '{') {
      if (depth == 0) declarations.back() += letter == '(' ? ' ' : '?';
      ++depth;
    } else if (letter == ')' || letter == '>' || letter == ']' || letter == '}') {
      --depth;
    } else if (depth == 0 && letter == ',') {
      declarations.emplace_back();
    } else if (depth == 0) {
      declarations.back() += letter;
    }
  }
  return declarations;
}

// Qualifiers, and the number after PTX's .align, are left out.
std::vector<std::string> significant_words(std::string_view declaration) {
  constexpr std::string_view kQualifiers =
      ",const,volatile,private,__private,restrict,__restrict,__attribute__,.param,.ptr,.global,.shared,.const,.align,";
  std::vector<std::string> words;
  while (!declaration.empty()) {
    const auto length =
        size_t(std::find_if_not(declaration.begin(), declaration.end(), is_word_letter) - declaration.begin());
    const std::string_view word = declaration.substr(0, length);
    if (length > 0 && !parse_unsigned(word) && !contains(kQualifiers, format(",{},", word))) words.emplace_back(word);
    declaration.remove_prefix(std::max<size_t>(length, 1));
  }
  return words;
}

void set_type(KernelParameter& parameter, std::string_view spelling) {
  // The digits at the end of float4 are its lanes, and those of PTX's .f32 are not.
  const size_t digits_start = spelling.starts_with('.') ? spelling.size() : spelling.find_last_not_of("0123456789") + 1;
  const uint64_t lanes = parse_unsigned(spelling.substr(digits_start)).value_or(1);
  constexpr uint64_t kMaxLanes = 16;
  for (const BuiltInType& type : kBuiltInTypes) {
    if (lanes > kMaxLanes || !contains(type.spellings, format(",{},", spelling.substr(0, digits_start)))) continue;
    parameter.kind = type.kind;
    parameter.lane_size = type.size;
    parameter.lanes = lanes;
  }
}

KernelParameter parse_declaration(std::string_view declaration, bool has_name) {
  KernelParameter parameter;
  std::vector<std::string> words = significant_words(declaration);
  if (has_name && !words.empty()) {
    parameter.name = words.back();
    words.pop_back();
  }
  if (contains(declaration, "*") && !contains(declaration, "::*")) {
    parameter.kind = ParameterKind::pointer;
    parameter.lane_size = sizeof(void*);
  } else if (!contains(declaration, "?")) {
    set_type(parameter, join(words, " "));
  }
  return parameter;
}

void append_scalar(std::string& text, ParameterKind kind, const void* value, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, value, size);
  const auto unused_bits = int(64 - 8 * size);
  if (kind == ParameterKind::signed_number) {
    append_decimal(text, int64_t(bits << unused_bits) >> unused_bits);
  } else if (kind == ParameterKind::unsigned_number) {
    append_decimal(text, bits);
  } else if (kind == ParameterKind::real && size == sizeof(double)) {
    text += format("{}", std::bit_cast<double>(bits));
  } else if (kind == ParameterKind::real) {
    text += format("{}", size == sizeof(float) ? std::bit_cast<float>(uint32_t(bits)) : half_value(uint32_t(bits)));
  } else if (kind == ParameterKind::pointer && bits == 0) {
    text += "NULL";
  } else {
    append_hexadecimal(text, bits);
  }
}

}  // namespace

std::vector<KernelParameter> parse_kernel_parameters(std::string_view list, bool has_names) {
  std::vector<KernelParameter> parameters;
  if (trim(list).empty() || trim(list) == "void") return parameters;
  for (const std::string& declaration : top_level_declarations(list))
    parameters.push_back(parse_declaration(declaration, has_names));
  return parameters;
}

std::string_view parenthesised_text(std::string_view text, size_t from) {
  const size_t open = text.find('(', from);
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    if (text[at] == '(') ++depth;
    if (text[at] == ')') --depth;
    if (depth == 0) return text.substr(open + 1, at - open - 1);
  }
  return "";
}

void append_kernel_argument(std::string& text, const KernelParameter& parameter, const void* value, size_t size) {
  if (!parameter.name.empty()) text.append(parameter.name).append("=");
  if (size == 0) size = parameter.size();
  // OpenCL pads a vector of three lanes to four.
  const bool has_that_type = size == parameter.size() || (parameter.lanes == 3 && size == 4 * parameter.lane_size);
  if (size == 0) {
    text += "{...}";
  } else if (!has_that_type && size > sizeof(uint64_t)) {
    text += '{';
    append_decimal(text, size);
    text += " bytes}";
  } else if (!has_that_type || parameter.lanes == 1) {
    append_scalar(text, has_that_type ? parameter.kind : ParameterKind::unknown, value, size);
  } else {
    for (size_t lane = 0; lane < parameter.lanes; ++lane) {
      text += lane == 0 ? '[' : ' ';
      append_scalar(text, parameter.kind, static_cast<const char*>(value) + lane * parameter.lane_size,
                    parameter.lane_size);
    }
    text += ']';
  }
}

}  // namespace shim::forward
