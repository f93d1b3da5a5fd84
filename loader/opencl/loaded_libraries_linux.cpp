// Finds and patches the loaded libraries, through their ELF structures.
#include "loader/loaded_elf.hpp"
#include "loader/opencl/loaded_libraries.hpp"

namespace shim::loader {
namespace {

// Each function that a library calls through its PLT has a relocation, which gives the name and the slot to patch.
void redirect_import_in(const dl_phdr_info& library, std::string_view function, void* replacement) {
  const DynamicTables tables(library);
  for (const Elf64_Rela& relocation : tables.call_relocations()) {
    const char* name = tables.name_of(tables.symbol_of(relocation));
    if (name == function) overwrite_slot(library, library.dlpi_addr + relocation.r_offset, replacement);
  }
}

// Sets the size of the library's array of finalizers to 0.
void drop_finalizers_of(const dl_phdr_info& library) {
  const Elf64_Phdr* dynamic = segment_of(library, PT_DYNAMIC);
  if (dynamic == nullptr || (dynamic->p_flags & PF_W) == 0) return;
  for (const Elf64_Dyn& entry : dynamic_entries(library, *dynamic)) {
    if (entry.d_tag == DT_FINI_ARRAYSZ) overwrite_slot(library, reinterpret_cast<uintptr_t>(&entry.d_un), nullptr);
  }
}

bool has_address(const dl_phdr_info& library, uintptr_t address) {
  for (const auto& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    const uintptr_t start = library.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && address >= start && address - start < segment.p_memsz) return true;
  }
  return false;
}

}  // namespace

// dladdr would also search all of the library's symbols, which takes 5 ms for LLVM's signal handlers.
std::string_view library_file_at(const void* address) {
  struct Query {
    uintptr_t address;
    const char* file;
  } query{reinterpret_cast<uintptr_t>(address), ""};
  const auto examine = [](dl_phdr_info* library, size_t /*size*/, void* data) {
    auto& wanted = *static_cast<Query*>(data);
    if (!has_address(*library, wanted.address)) return 0;
    wanted.file = library->dlpi_name;
    return 1;  // ends the iteration
  };
  dl_iterate_phdr(examine, &query);
  return query.file;
}

void redirect_import(LibraryFilter is_selected, std::string_view function, void* replacement) {
  for_each_library([&](const dl_phdr_info& library) {
    if (is_selected(library.dlpi_name)) redirect_import_in(library, function, replacement);
  });
}

void drop_finalizers(LibraryFilter is_selected) {
  for_each_library([&](const dl_phdr_info& library) {
    if (is_selected(library.dlpi_name)) drop_finalizers_of(library);
  });
}

}  // namespace shim::loader
