// Source as a compiler is given it: the user's text, with the build's defines and the files that it includes.
#pragma once

#include <string>
#include <vector>

#include "kernels/code.hpp"
#include "kernels/source/build_options.hpp"

namespace shim {

// Compilers split their options at spaces, each in its own way, and some cache a build without looking at the files
// that it includes. So gpushim passes neither -D nor -I: defines become lines of the text, and included files become
// in-memory headers with generated names. #line directives keep the true names and line numbers in diagnostics. The
// compiler still does all of the preprocessing.
struct Source {
  struct Header {
    std::string name;    // what the #include directives now call it
    std::string text;    // starts with a #line
    std::string origin;  // the file name in that #line
  };

  // Whether a compiler may come across that text, in any file.
  bool may_contain(std::string_view wanted) const;

  std::string name;
  std::string text;
  size_t lines_added = 0;  // how many lines of `text` come before the user's first
  std::vector<Header> headers;
  // The include folders for a computed include (`#include MACRO`), which only the compiler can follow. Empty if the
  // source has none.
  std::vector<Path> folders;
  bool is_self_contained = true;  // false if a compiler may read a file that is not among the headers
};

enum class SourceUse {
  build,                // it is compiled here and now
  compiled_for_bundle,  // so too, but what the compiler makes is stored, and must name no folder of this machine
  bundle,               // it is stored, so it must also be self-contained
};

// `code` is source or a bundle. Fails with invalid_argument for a malformed define, and with limit_exceeded.
Source resolve_includes(const Code& code, const BuildOptions& options, SourceUse use = SourceUse::build);

// Puts the defines and the maths mode in front of a bundle's source, which is stored without them.
Source with_options(Source bundle_source, const BuildOptions& options);

// The generated name of Source::headers[index].
std::string header_name(size_t index);

// The #line directive that gives the next line this file name and line number.
std::string line_directive(std::string_view name, size_t line = 1);

}  // namespace shim
