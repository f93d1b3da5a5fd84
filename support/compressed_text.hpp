// The texts that embedded/compressed_texts.txt lists.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/inflate.hpp"

namespace shim {

// A text is split before each line `//// NAME`. Each section is compressed by itself, so it can be read by itself.
struct CompressedSection {
  const char* name;         // empty for what comes before the first such line
  std::string_view stream;  // for inflate()
};

inline std::string inflate_all(std::span<const CompressedSection> sections) {
  std::string text;
  for (const CompressedSection& section : sections) text += inflate(section.stream);
  return text;
}

}  // namespace shim
