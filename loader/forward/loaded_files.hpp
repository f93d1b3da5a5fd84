// The shared libraries that are in the process.
#pragma once

#include <string>
#include <vector>

#include "loader/library.hpp"

namespace shim::forward {

// Their paths, in the order in which they were loaded.
std::vector<std::string> loaded_files();

// The path of the library that holds an address. It is "" for the program itself, and for generated code.
std::string file_containing(const void* address);

// The result is false where file_containing() gives "".
loader::Library library_containing(const void* address);

}  // namespace shim::forward
