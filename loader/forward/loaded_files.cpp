// Reads the dynamic linker's list. dladdr is avoided, because it scans all of a library's symbols.
#include "loader/forward/loaded_files.hpp"

#include <link.h>

#include <algorithm>
#include <span>

namespace shim::forward {
namespace {

// Calls `visit(const dl_phdr_info&)` for each object.
template <class Visit>
void for_each_loaded_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* visitor) {
        (*static_cast<Visit*>(visitor))(*object);
        return 0;
      },
      &visit);
}

bool holds_address(const dl_phdr_info& object, const void* address) {
  const std::span segments(object.dlpi_phdr, object.dlpi_phnum);
  return std::any_of(segments.begin(), segments.end(), [&](const auto& segment) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - object.dlpi_addr - segment.p_vaddr;
    return segment.p_type == PT_LOAD && offset < segment.p_memsz;
  });
}

}  // namespace

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  for_each_loaded_object([&](const dl_phdr_info& object) {
    if (std::string_view(object.dlpi_name).find('/') != std::string_view::npos) files.emplace_back(object.dlpi_name);
  });
  return files;
}

std::string file_containing(const void* address) {
  std::string file;
  for_each_loaded_object([&](const dl_phdr_info& object) {
    if (holds_address(object, address)) file = object.dlpi_name;
  });
  return file;
}

loader::Library library_containing(const void* address) {
  const std::string file = file_containing(address);
  return file.empty() ? loader::Library() : loader::Library::already_open(file);
}

}  // namespace shim::forward
