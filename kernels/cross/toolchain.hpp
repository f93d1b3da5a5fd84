// Finds a clang and a libclc of one version, and runs that clang.
#pragma once

#include <string>
#include <vector>

#include "loader/report.hpp"
#include "support/files.hpp"

namespace shim::cross {

struct Toolchain {
  loader::Report report;
  Path clang, libclc;
  std::string identity;  // changes when either file does
};

// Searched for once a process. What a file says of its version is kept in the cache.
const Toolchain& toolchain();

// Fails with unsupported if there is none.
const Toolchain& require_toolchain();

// A temporary folder for the files of one compilation.
class Workshop {
 public:
  Workshop();
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  // Returns the file's path.
  std::string put(const Path& name, std::string_view bytes) const;

  struct Outcome {
    std::string failure;  // how it ended, or ""
    std::string log;
  };
  Outcome run(const Path& program, const std::vector<std::string>& arguments) const;

  const Path folder;
};

}  // namespace shim::cross
