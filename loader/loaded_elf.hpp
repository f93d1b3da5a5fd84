// Reads and patches the ELF structures of the libraries that are loaded in this process. It is for Linux only.
#pragma once

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <span>

namespace shim::loader {

inline const Elf64_Phdr* segment_of(const dl_phdr_info& library, uint32_t type) {
  for (const auto& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

inline uintptr_t page_of(uintptr_t address) { return address & ~uintptr_t(sysconf(_SC_PAGESIZE) - 1); }

// The dynamic linker makes the whole pages of the RELRO segment read-only once it has relocated the library.
inline bool is_in_relro(const dl_phdr_info& library, uintptr_t address) {
  const Elf64_Phdr* relro = segment_of(library, PT_GNU_RELRO);
  if (relro == nullptr) return false;
  const uintptr_t start = library.dlpi_addr + relro->p_vaddr;
  return address >= page_of(start) && address < page_of(start + relro->p_memsz);
}

// The store is atomic, because another thread may be calling through the slot.
inline void overwrite_slot(const dl_phdr_info& library, uintptr_t slot, void* value) {
  const bool is_read_only = is_in_relro(library, slot);
  auto* page = reinterpret_cast<void*>(page_of(slot));
  if (is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(reinterpret_cast<void**>(slot), value, __ATOMIC_RELAXED);
  if (is_read_only) mprotect(page, 1, PROT_READ);
}

inline std::span<const Elf64_Dyn> dynamic_entries(const dl_phdr_info& library, const Elf64_Phdr& dynamic_segment) {
  const auto* entries = reinterpret_cast<const Elf64_Dyn*>(library.dlpi_addr + dynamic_segment.p_vaddr);
  size_t count = 0;
  while (entries[count].d_tag != DT_NULL) ++count;
  return {entries, count};
}

// A library's symbols and relocations. They are empty if it has no dynamic segment, or uses REL and not RELA.
class DynamicTables {
 public:
  explicit DynamicTables(const dl_phdr_info& library) : base_(library.dlpi_addr) {
    const Elf64_Phdr* dynamic = segment_of(library, PT_DYNAMIC);
    if (dynamic == nullptr) return;
    for (const Elf64_Dyn& entry : dynamic_entries(library, *dynamic)) {
      if (size_t(entry.d_tag) < values_.size()) values_[size_t(entry.d_tag)] = entry.d_un.d_ptr;
      if (entry.d_tag == DT_RELACOUNT) relative_count_ = entry.d_un.d_val;
    }
  }

  // Those of the functions that it calls through its PLT.
  std::span<const Elf64_Rela> call_relocations() const {
    return {table<Elf64_Rela>(DT_JMPREL),
            values_[DT_PLTREL] == DT_RELA ? values_[DT_PLTRELSZ] / sizeof(Elf64_Rela) : 0};
  }

  // Those of its data, without the many at the start that have no symbol.
  std::span<const Elf64_Rela> data_relocations() const {
    return std::span(table<Elf64_Rela>(DT_RELA), values_[DT_RELASZ] / sizeof(Elf64_Rela)).subspan(relative_count_);
  }

  const Elf64_Sym& symbol_of(const Elf64_Rela& relocation) const {
    return table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(relocation.r_info)];
  }
  const char* name_of(const Elf64_Sym& symbol) const { return table<char>(DT_STRTAB) + symbol.st_name; }

 private:
  // glibc has turned these values into addresses, and musl has left them as offsets.
  template <class Element>
  const Element* table(size_t tag) const {
    return reinterpret_cast<const Element*>(values_[tag] < base_ ? base_ + values_[tag] : values_[tag]);
  }

  uintptr_t base_;
  std::array<uintptr_t, DT_JMPREL + 1> values_{};  // indexed by tag
  size_t relative_count_ = 0;
};

// Calls `visit(const dl_phdr_info&)` for each, in the order in which they were loaded. It must not call dlopen or
// dlsym.
template <class Visit>
void for_each_library(Visit visit) {
  const auto step = [](dl_phdr_info* library, size_t /*size*/, void* data) {
    (*static_cast<Visit*>(data))(*library);
    return 0;
  };
  dl_iterate_phdr(step, &visit);
}

}  // namespace shim::loader
