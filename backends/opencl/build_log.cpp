// Parses the messages in a build log.
#include "backends/opencl/build_log.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "support/text.hpp"

namespace shim::opencl {
namespace {

// Replaces "name:LINE" in the message by the user's file and line. None if the message has no such location.
std::optional<std::string> relocate(std::string_view message, std::string_view name,
                                    std::span<const InlinedSource::LineRange> line_ranges) {
  const size_t start = message.find(format("{}:", name));
  if (start == std::string_view::npos) return std::nullopt;
  const size_t digits = start + name.size() + 1;
  const size_t end = std::min(message.find(':', digits), message.size());
  const uint64_t line = parse_unsigned(message.substr(digits, end - digits)).value_or(0);
  const auto run =
      std::find_if(line_ranges.rbegin(), line_ranges.rend(), [&](const auto& one) { return one.line <= line; });
  if (run == line_ranges.rend()) return std::nullopt;
  return format("{}{}:{}{}", message.substr(0, start), run->file, run->line_in_file + line - run->line,
                message.substr(end));
}

// Like relocate(), for a location in a header that was written to the folder.
std::optional<std::string> relocate_in_headers(std::string_view message, const Source& source, const Path& folder) {
  for (const Source::Header& header : source.headers) {
    // A header's first line is a #line that gpushim added.
    const std::array line_ranges{InlinedSource::LineRange{2, header.origin, 1}};
    if (auto relocated = relocate(message, text_of(folder / path_of(header.name)), line_ranges)) return relocated;
  }
  return std::nullopt;
}

// Takes off the quotes and punctuation around a name in a message.
std::string_view without_punctuation(std::string_view word) {
  const size_t first = word.find_first_not_of("'\"`(");
  const size_t last = word.find_last_not_of("'\"),;.*");
  if (last == std::string_view::npos || first > last) return {};
  return word.substr(first, last + 1 - first);
}

bool needs_fp64(std::string_view name) {
  // clang-format off
  constexpr std::array kNames{
      "double", "Double", "double2", "double3", "double4", "double8", "double16", "cl_khr_fp64", "__opencl_c_fp64",
      "HUGE_VAL", "FP_FAST_FMA", "M_E", "M_LOG2E", "M_LOG10E", "M_LN2", "M_LN10", "M_PI", "M_PI_2", "M_PI_4", "M_1_PI",
      "M_2_PI", "M_2_SQRTPI", "M_SQRT2", "M_SQRT1_2"};
  // clang-format on
  // convert_double may be in the middle, because a linker reports its mangled name.
  return std::find(kNames.begin(), kNames.end(), name) != kNames.end() || contains(name, "convert_double") ||
         name.starts_with("as_double") || name == "atomic_double" || name.starts_with("DBL_");
}

}  // namespace

std::string with_source_locations(std::string_view log, std::string_view drivers_name, const Source& source,
                                  const InlinedSource& text, const Path& header_folder) {
  std::string result;
  for (const std::string_view message : split(log, '\n')) {
    // NVIDIA's compiler says this of every kernel.
    if (contains(message, "is a kernel, so overriding noinline attribute")) continue;
    std::optional<std::string> relocated = relocate(message, drivers_name, text.line_ranges);
    if (!relocated && !header_folder.empty()) relocated = relocate_in_headers(message, source, header_folder);
    result += relocated.value_or(std::string(message)) + '\n';
  }
  return std::string(trim(result));
}

std::vector<std::string_view> error_messages_in(std::string_view log) {
  std::vector<std::string_view> messages;
  for (const std::string_view line : split(log, '\n')) {
    // The last two are how PoCL and NVIDIA's driver report a function that they declare but do not have.
    const size_t start =
        std::min({line.find("error:"), line.find("Cannot find symbol"), line.find("Unresolved extern")});
    // A compiler's guess at what was meant says nothing about what the source needs.
    if (start != std::string_view::npos) messages.push_back(line.substr(start, line.find("; did you mean") - start));
  }
  return messages;
}

std::vector<std::string_view> words_of_message(std::string_view message) {
  std::vector<std::string_view> words;
  for (const std::string_view word : split(message, ' ')) words.push_back(without_punctuation(word));
  return words;
}

bool blames_fp64(std::string_view log) {
  for (const std::string_view message : error_messages_in(log)) {
    // Only whole words count. Some compilers put the file's name after "error:", and it may contain "double".
    const std::vector<std::string_view> words = words_of_message(message);
    if (std::any_of(words.begin(), words.end(), needs_fp64)) return true;
  }
  return false;
}

}  // namespace shim::opencl
