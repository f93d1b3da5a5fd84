#include "cli/numbers.hpp"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "cli/exit_status.hpp"
#include "cli/half.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

// std::from_chars takes no plus sign.
std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

template <class T>
void append_value(std::string& text, T value, Notation notation) {
  if constexpr (std::is_floating_point_v<T>) {
    // JSON has no numbers for these, so they become strings there.
    const bool json = notation == Notation::kJson;
    if (std::isnan(value)) {
      text += json ? "\"NaN\"" : "nan";
      return;
    }
    if (std::isinf(value) && json) {
      text += value < 0 ? "\"-Infinity\"" : "\"Infinity\"";
      return;
    }
  }
  char digits[32];
  text.append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
}

template <class T>
void append(std::string& text, const char* bytes, Notation notation) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  append_value(text, value, notation);
}

void append_half(std::string& text, const char* bytes, Notation notation) {
  uint16_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  append_value(text, half_to_float(bits), notation);
}

template <class T>
std::string describe_range() {
  using Limits = std::numeric_limits<T>;
  constexpr bool kInteger = std::is_integral_v<T>;
  std::string text = kInteger ? "the type holds " : "magnitudes go from ";
  append_value(text, kInteger ? Limits::min() : Limits::denorm_min(), Notation::kText);
  text += " to ";
  append_value(text, Limits::max(), Notation::kText);
  return text;
}

template <class T>
void parse(std::string_view text, void* destination) {
  if constexpr (std::is_integral_v<T>) {
    if (!is_integer(text)) throw UsageError(quote(text) + " is not an integer");
  } else {
    if (!is_real(text)) throw UsageError(quote(text) + " is not a number");
  }
  const std::string_view digits = without_plus(text);
  T value{};
  const std::errc error = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec;
  if (error != std::errc()) throw UsageError(quote(text) + " is out of range: " + describe_range<T>());
  std::memcpy(destination, &value, sizeof value);
}

template <class T>
void count_from(uint64_t first, std::span<char> values) {
  const size_t count = values.size() / sizeof(T);
  for (size_t index = 0; index < count; ++index) {
    const T value = static_cast<T>(first + index);
    std::memcpy(&values[index * sizeof(T)], &value, sizeof value);
  }
}

void parse_half(std::string_view text, void* destination) {
  double value = 0;
  parse<double>(text, &value);
  if (std::isfinite(value) && std::abs(value) >= kHalfOverflow) {
    throw UsageError(quote(text) + " is out of range: magnitudes go up to 65504");
  }
  const uint16_t bits = nearest_half(value);
  std::memcpy(destination, &bits, sizeof bits);
}

void count_halves_from(uint64_t first, std::span<char> values) {
  for (size_t index = 0; index < values.size() / 2; ++index) {
    const uint16_t bits = nearest_half(double(first + index));
    std::memcpy(&values[2 * index], &bits, sizeof bits);
  }
}

template <class T>
constexpr NumberType describe(std::string_view name, std::string_view numpy_code, gpushim_type type) {
  using Counter = std::conditional_t<std::is_integral_v<T>, T, uint64_t>;
  return {name, numpy_code, type, sizeof(T), append<T>, parse<T>, count_from<T>, std::numeric_limits<Counter>::max()};
}

constexpr NumberType kTypes[] = {
    describe<int8_t>("i8", "i1", GPUSHIM_I8),
    describe<uint8_t>("u8", "u1", GPUSHIM_U8),
    describe<int16_t>("i16", "i2", GPUSHIM_I16),
    describe<uint16_t>("u16", "u2", GPUSHIM_U16),
    describe<int32_t>("i32", "i4", GPUSHIM_I32),
    describe<uint32_t>("u32", "u4", GPUSHIM_U32),
    describe<int64_t>("i64", "i8", GPUSHIM_I64),
    describe<uint64_t>("u64", "u8", GPUSHIM_U64),
    describe<float>("f32", "f4", GPUSHIM_F32),
    describe<double>("f64", "f8", GPUSHIM_F64),
    {"f16", "f2", GPUSHIM_F16, 2, append_half, parse_half, count_halves_from, 65504},
    {"bool", "b1", GPUSHIM_U8, 1, append<uint8_t>},
};

}  // namespace

std::span<const NumberType> number_types() { return kTypes; }

const NumberType* find_number_type(gpushim_type type) {
  for (const NumberType& number : kTypes) {
    if (number.type == type) return &number;
  }
  return nullptr;
}

bool is_integer(std::string_view text) {
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_real(std::string_view text) {
  text = without_plus(text);
  double ignored = 0;
  const char* end = text.data() + text.size();
  return !text.empty() && std::from_chars(text.data(), end, ignored).ptr == end;
}

std::string number_text(double value, Notation notation) {
  std::string text;
  append_value(text, value, notation);
  return text;
}

const NumberType& number_type(std::string_view name) {
  for (const NumberType& type : kTypes) {
    if (type.name == name && type.parse != nullptr) return type;
  }
  throw UsageError(quote(name) + " is not a type; expected i8, i16, i32, i64, u8, u16, u32, u64, f16, f32 or f64");
}

uint64_t parse_size(std::string_view text) {
  uint64_t size = 0;
  parse<uint64_t>(text, &size);
  return size;
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  if (text.empty()) return items;
  size_t start = 0;
  while (start <= text.size()) {  // a comma at the end gives an empty last item
    std::string_view item = text.substr(start, text.find(',', start) - start);
    start += item.size() + 1;
    while (item.starts_with(' ')) item.remove_prefix(1);
    while (item.ends_with(' ')) item.remove_suffix(1);
    items.push_back(item);
  }
  return items;
}

}  // namespace gpushim::cli
