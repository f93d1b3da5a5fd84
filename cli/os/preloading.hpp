// Tells whether the dynamic linker will honour LD_PRELOAD for a program. It is for Linux only.
#pragma once

#include <string>

namespace gpushim::cli {

// `command` is a path, or a name on PATH. Returns a clause such as "it is statically linked", or else "".
std::string why_preloading_is_ignored(const std::string& command);

}  // namespace gpushim::cli
