#include "kernels/source/source.hpp"

#include <algorithm>

#include "kernels/bundle/bundle.hpp"
#include "kernels/source/defines.hpp"
#include "kernels/source/include_resolver.hpp"
#include "support/text.hpp"

namespace shim {
namespace {

Source with_preamble(Source source, const BuildOptions& options, CodeKind language) {
  std::string preamble;
  for (const std::string& text : options.defines) {
    const Define define = parse_define(text);
    preamble += format("#define {} {}\n", define.head, define.value);
  }
  if (language == CodeKind::opencl_c && options.math == Math::strict) preamble += "#pragma OPENCL FP_CONTRACT OFF\n";
  // The text already starts with one added line, its #line.
  source.lines_added = size_t(std::count(preamble.begin(), preamble.end(), '\n')) + 1;
  source.text.insert(0, preamble);
  return source;
}

}  // namespace

Source resolve_includes(const Code& code, const BuildOptions& options, SourceUse use) {
  if (code.kind == CodeKind::bundle) return with_options(code.bundle->source, options);
  return with_preamble(collect_headers(code, options, use), options, code.kind);
}

Source with_options(Source bundle_source, const BuildOptions& options) {
  return with_preamble(std::move(bundle_source), options, CodeKind::opencl_c);
}

bool Source::may_contain(std::string_view wanted) const {
  const auto in_header = [&](const Header& header) { return contains(header.text, wanted); };
  return !is_self_contained || contains(text, wanted) || std::any_of(headers.begin(), headers.end(), in_header);
}

std::string header_name(size_t index) { return format("gpushim_header_{}.h", index); }

// Newer versions of clang refuse a numeric escape in a #line, and compilers warn about bytes that are not UTF-8. So
// those bytes and control characters become U+FFFD.
std::string line_directive(std::string_view name, size_t line) {
  constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";
  std::string readable;
  while (!name.empty()) {
    const bool is_printable_ascii = static_cast<signed char>(name[0]) >= ' ';
    const size_t length = is_printable_ascii ? 1 : utf8_character_length(name);
    readable += length != 0 ? name.substr(0, length) : kReplacementCharacter;
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return format("#line {} {}\n", line, string_literal(readable, readable.size()));
}

}  // namespace shim
