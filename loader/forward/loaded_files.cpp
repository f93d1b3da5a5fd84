// Reads the dynamic linker's list.
#include "loader/forward/loaded_files.hpp"

#include "loader/loaded_elf.hpp"
#include "loader/opencl/loaded_libraries.hpp"

namespace shim::forward {

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  loader::for_each_library([&](const dl_phdr_info& library) {
    if (std::string_view(library.dlpi_name).find('/') != std::string_view::npos) files.emplace_back(library.dlpi_name);
  });
  return files;
}

std::string file_containing(const void* address) { return std::string(loader::library_file_at(address)); }

loader::Library library_containing(const void* address) {
  const std::string file = file_containing(address);
  return file.empty() ? loader::Library() : loader::Library::already_open(file);
}

}  // namespace shim::forward
