// Saves the code that a program builds or loads, in the folder that GPUSHIM_TRACE_PROGRAMS names.
#pragma once

#include <string_view>

namespace shim::trace {

// True if a trace is on, and a folder is named.
bool is_saving_programs();

// Writes `code` to DIGEST.EXTENSION and `options` to DIGEST.options, and notes the file's name in the trace.
void save_program(const char* source, std::string_view code, std::string_view extension, std::string_view options);

}  // namespace shim::trace
