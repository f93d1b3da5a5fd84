// Formats and prints what a kernel passes to printf.
#define FMT_HEADER_ONLY 1
#include "backends/host/kernel_printf.hpp"

#include <fmt/printf.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "kernels/signature.hpp"
#include "support/os/console.hpp"

namespace shim::host {
namespace {

// Reads the arguments of a printf, which kernels/cross/passes/printf.cpp packs at their natural alignments.
class PrintfArguments {
 public:
  explicit PrintfArguments(const char* bytes) : bytes_(bytes) {}

  template <class T>
  T next() {
    T value{};
    offset_ = round_up(offset_, sizeof value);
    std::memcpy(&value, bytes_ + offset_, sizeof value);
    offset_ += sizeof value;
    return value;
  }

 private:
  const char* bytes_;
  uint64_t offset_ = 0;
};

// Integers go through the C library: fmt differs from C in corners such as %.0d, and no locale changes an integer.
std::string format_integer(const std::string& conversion, long long value) {
  std::string text(size_t(std::snprintf(nullptr, 0, conversion.c_str(), value)), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

// `conversion` is one such as "%8.3f". All but integers go through fmt, which ignores the locale.
std::string format_conversion(const std::string& conversion, PrintfArguments& arguments) {
  switch (conversion.back()) {
    case '%': return "%";
    case 'c': return fmt::sprintf(conversion, arguments.next<int32_t>());
    case 's': return fmt::sprintf(conversion, arguments.next<const char*>());
    case 'p': return fmt::sprintf(conversion, arguments.next<const void*>());
    case 'd':
    case 'i':
    case 'o':
    case 'u':
    case 'x':
    case 'X': return format_integer(conversion, arguments.next<long long>());
    default: return fmt::sprintf(conversion, arguments.next<double>());
  }
}

// The length of the conversion, or of the plain text, that the pattern starts with.
size_t first_part_length(std::string_view pattern) {
  if (pattern[0] == '%') return pattern.find_first_of("%diouxXfFeEgGaAcsp", 1) + 1;
  return std::min(pattern.find('%'), pattern.size());
}

}  // namespace

// It must not be inlined into its thunk: on Windows, GCC cannot give a System V function an exception handler.
[[gnu::noinline]] int kernel_printf(const char* pattern, const char* packed_arguments) try {
  PrintfArguments arguments(packed_arguments);
  std::string text;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::string part(rest.substr(0, first_part_length(rest)));
    rest.remove_prefix(part.size());
    text += part[0] == '%' ? format_conversion(part, arguments) : part;
  }
  return console::write(console::Stream::output, text) ? 0 : -1;
} catch (const std::exception&) {
  return -1;  // an exception cannot unwind through a kernel
}

}  // namespace shim::host
