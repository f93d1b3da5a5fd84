// Tidies and interprets the log of a driver's compiler.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/source/inline_includes.hpp"

namespace shim::opencl {

// Oclgrind and NVIDIA's compiler ignore #line, and give lines in the whole text that they compiled. This puts the
// user's files and lines back. `drivers_name` is what they call that text. `header_folder` is where the headers were
// written, or empty if they were inlined.
std::string with_source_locations(std::string_view log, std::string_view drivers_name, const Source& source,
                                  const InlinedSource& text, const Path& header_folder);

// The lines that report an error of the compiler or of its linker, each from the word that says so.
std::vector<std::string_view> error_messages_in(std::string_view log);
// A message's words, without the quotes and the punctuation around them.
std::vector<std::string_view> words_of_message(std::string_view message);

// Whether an error is about a type, function or constant that exists only with fp64. OpenCL has one status for every
// failed build, and only the compiler knows which names it reached.
bool blames_fp64(std::string_view log);

}  // namespace shim::opencl
