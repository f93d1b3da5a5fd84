// Reads and builds the FILE that `run`, `kernels` and `pack` take.
#pragma once

#include <cstdio>
#include <gpushim.hpp>

#include "cli/command_line.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {

inline Code read_code(const Source& source) { return Code::from_file(to_path(source.file), source.kind); }

inline BuildOptions options_of(const Source& source) {
  BuildOptions options{.defines = source.defines,
                       .math = source.math,
                       .cuda_flags = source.cuda_flags,
                       .opencl_flags = source.opencl_flags,
                       .instantiate = source.instantiate,
                       .selector = source.device};
  for (const std::string& folder : source.include_folders) options.include_folders.push_back(to_path(folder));
  return options;
}

inline void print_warnings(const std::string& log) {
  if (log.find_first_not_of(" \t\r\n") != std::string::npos) {
    std::fprintf(stderr, "%s%s", log.c_str(), log.ends_with('\n') ? "" : "\n");
  }
}

}  // namespace gpushim::cli
