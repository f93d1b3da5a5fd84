// Patches the addresses that a library holds of its own symbols. Its calls through the PLT stay with the interposer.
#include "loader/forward/interposer/name_clashes.hpp"

#include <dlfcn.h>

#include <atomic>
#include <map>
#include <string_view>

#include "loader/forward/interposer/linking.hpp"
#include "loader/forward/linking.hpp"
#include "loader/loaded_elf.hpp"

namespace shim::forward {
namespace {

// The dynamic linker counts every load and unload.
struct LinkerCounts {
  uint64_t loads = 0, unloads = 0;
};

LinkerCounts linker_counts() {
  LinkerCounts counts;
  const auto read = [](dl_phdr_info* library, size_t /*size*/, void* result) {
    *static_cast<LinkerCounts*>(result) = {library->dlpi_adds, library->dlpi_subs};
    return 1;  // ends the iteration
  };
  dl_iterate_phdr(read, &counts);
  return counts;
}

// Calls `visit(library, tables, relocation)` for each address of the interposer that libraries `first` to `last` hold.
template <class Visit>
void for_each_captured_address(size_t first, size_t last, const Visit& visit) {
  size_t count = 0;
  loader::for_each_library([&](const dl_phdr_info& library) {
    const size_t index = count++;
    if (index < first || index >= last) return;
    const loader::DynamicTables tables(library);
    for (const Elf64_Rela& relocation : tables.data_relocations()) {
      const std::string_view name = tables.name_of(tables.symbol_of(relocation));
      const bool may_clash = name.starts_with("cu") || name.starts_with("cl") || name.starts_with("nvrtc");
      if (may_clash && is_in_interposer(*reinterpret_cast<void**>(library.dlpi_addr + relocation.r_offset)))
        visit(library, tables, relocation);
    }
  });
}

void restore_addresses(size_t first, size_t last) {
  // One library may define a variable that another uses.
  std::map<std::string_view, uintptr_t> variables;
  for_each_captured_address(first, last, [&](const auto& library, const auto& tables, const Elf64_Rela& relocation) {
    const Elf64_Sym& symbol = tables.symbol_of(relocation);
    const bool is_variable = symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT;
    if (is_variable) variables.emplace(tables.name_of(symbol), library.dlpi_addr + symbol.st_value);
  });
  for_each_captured_address(first, last, [&](const auto& library, const auto& tables, const Elf64_Rela& relocation) {
    const Elf64_Sym& symbol = tables.symbol_of(relocation);
    const auto variable = variables.find(tables.name_of(symbol));
    // An OpenCL vendor's dispatch table holds the vendor's own functions, which must not lead back to us either.
    uintptr_t address = symbol.st_shndx != SHN_UNDEF ? library.dlpi_addr + symbol.st_value : 0;
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC && variable != variables.end()) address = variable->second;
    if (address != 0)
      loader::overwrite_slot(library, library.dlpi_addr + relocation.r_offset, reinterpret_cast<void*>(address));
  });
}

}  // namespace

void undo_name_clashes() {
  static constinit std::atomic<uint64_t> seen_loads{0}, seen_unloads{0}, seen_libraries{0};
  const LinkerCounts counts = linker_counts();
  if (counts.loads == seen_loads) return;
  size_t libraries = 0;
  loader::for_each_library([&](const dl_phdr_info& /*library*/) { ++libraries; });
  // Another thread may still be relocating one of those. A look-up waits until it has finished.
  gpushim_real_dlsym(RTLD_DEFAULT, "gpushim_interposer");

  restore_addresses(counts.unloads == seen_unloads ? seen_libraries.load() : 0, libraries);
  seen_libraries = libraries;
  seen_unloads = counts.unloads;
  seen_loads = counts.loads;
}

}  // namespace shim::forward
