// Finds a clang and a libclc of one version.
#pragma once

#include <string>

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

}  // namespace shim::cross
