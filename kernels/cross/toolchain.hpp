// Finds a clang, and a libclc that it can read.
#pragma once

#include <cstdint>
#include <string>

#include "loader/report.hpp"
#include "support/files.hpp"

namespace shim::cross {

struct Toolchain {
  loader::Report report;
  Path clang, libclc;
  uint64_t major = 0;    // of clang's version
  std::string identity;  // changes when either file does
};

// Once found, it is kept for the process. A search that fails is made again at the next call, since the cause may have
// passed: Ctrl-C, or a missing temporary folder. What a file says of its version is kept in the cache.
const Toolchain& toolchain();

// Fails with unsupported if there is none.
const Toolchain& require_toolchain();

}  // namespace shim::cross
