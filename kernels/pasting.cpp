#include "kernels/pasting.hpp"

#include <algorithm>

#include "kernels/signature.hpp"
#include "support/error.hpp"

namespace shim {
namespace {

// Only the compiler knows which includes are reached, so a header that includes itself is pasted several times.
constexpr int kMostRounds = 6;
constexpr uint64_t kLongest = 64 << 20;

struct Paster {
  // The first `added` lines are not the file's own.
  void paste(std::string_view text, const std::string& origin, size_t added, size_t own) {
    size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      const std::string_view words = trim(line).starts_with('#') ? line : "";
      const auto is_named = [&](const Source::Header& one) { return contains(words, '"' + one.name + '"'); };
      const auto header = std::find_if(source.headers.begin(), source.headers.end(), is_named);
      if (header != source.headers.end()) {
        include(size_t(header - source.headers.begin()));
      } else if (without_spaces(std::string(words)).starts_with("#pragmaonce")) {
        whole += sprint("#define __GPUSHIM_ONCE_{}\n", own);
        continue;
      } else {
        whole.append(line) += '\n';
        continue;
      }
      whole += line_mark(origin, number + 1 - std::min(number, added));
    }
  }

  void include(size_t index) {
    if (whole.size() > kLongest)
      fail(Status::limit_exceeded, "{} is over the limit of {} with its headers pasted in", source.name,
           byte_count(kLongest));
    const Source::Header& header = source.headers[index];
    whole += sprint("#ifndef __GPUSHIM_ONCE_{}\n", index);
    if (++rounds[index] <= kMostRounds) paste(header.text, header.origin, 1, index);
    if (rounds[index]-- > kMostRounds)
      whole += "#error " + literal(header.origin + " includes itself too often", 4096) + '\n';
    whole += "#endif\n";
  }

  const Source& source;
  std::vector<int> rounds = std::vector<int>(source.headers.size());
  std::string whole{};
};

}  // namespace

std::string with_headers_pasted(const Source& source) {
  Paster paster{source};
  paster.paste(source.text, source.name, source.lines_added, source.headers.size());
  return paster.whole;
}

}  // namespace shim
