// Library on Linux and macOS, with dlopen.
#include <dlfcn.h>

#ifdef __linux__
#include <link.h>
#endif

#include <algorithm>

#include "loader/library.hpp"
#include "support/os/process.hpp"
#include "support/text.hpp"
#include "support/trace/interposer.hpp"

namespace shim::loader {
namespace {

// The file that the dynamic linker chose for a name.
Path file_of([[maybe_unused]] void* handle, const Path& name) {
#ifdef __linux__
  const link_map* map = nullptr;
  if (handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0) return map->l_name;
#endif
  return name;
}

#ifdef __linux__
// The segments of a 64-bit ELF file. Any other file gives none, since the dynamic linker rejects those by itself.
std::vector<Elf64_Phdr> read_program_headers(std::FILE* stream) {
  Elf64_Ehdr header{};
  if (std::fread(&header, sizeof header, 1, stream) != 1) return {};
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phentsize != sizeof(Elf64_Phdr)) return {};
  if (header.e_phnum == 0 || std::fseek(stream, long(header.e_phoff), SEEK_SET) != 0) return {};
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  segments.resize(std::fread(segments.data(), sizeof(Elf64_Phdr), segments.size(), stream));
  return segments;
}
#endif

}  // namespace

thread_local bool Library::is_looking_up = false;

Library Library::open(const Path& name, std::string& error, Binding binding) {
  Library library;
  library.handle_ = dlopen(name.c_str(), (binding == Binding::now ? RTLD_NOW : RTLD_LAZY) | RTLD_LOCAL);
  if (!library) {
    const char* message = dlerror();
    error = message != nullptr ? message : "dlopen failed";
  }
  library.path_ = file_of(library.handle_, name);
  return library;
}

bool Library::can_open() {
#ifdef __linux__
  // The first entry is the program itself, and any nonzero result stops there. Only a static program has no PT_INTERP.
  const auto names_linker = [](dl_phdr_info* program, size_t /*size*/, void* /*data*/) {
    const auto is_linker = [](const auto& segment) { return segment.p_type == PT_INTERP; };
    return std::any_of(program->dlpi_phdr, program->dlpi_phdr + program->dlpi_phnum, is_linker) ? 1 : -1;
  };
  return dl_iterate_phdr(names_linker, nullptr) == 1;
#else
  return true;
#endif
}

Library Library::already_open(const Path& name) {
  Library library;
  library.handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  library.path_ = file_of(library.handle_, name);
  return library;
}

bool Library::would_load_from_current_folder(const Path& name) {
#ifdef __linux__
  // An empty entry means the current folder. `export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/more` often leaves one.
  const std::string folders = environment_variable("LD_LIBRARY_PATH");
  if (folders.empty()) return false;
  for (const auto folder : split(folders, ':')) {
    if (path_of(folder).lexically_normal().filename() == "." || folder.empty()) return is_file(name);
  }
  return false;
#else
  return is_file(name);
#endif
}

bool Library::is_truncated([[maybe_unused]] const Path& file) {
#ifdef __linux__
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(file, error);
  if (error) return false;
  const File stream(open_file(file, "rb"), std::fclose);
  if (!stream) return false;
  for (const Elf64_Phdr& segment : read_program_headers(stream.get())) {
    const bool ends_beyond_file = segment.p_offset > size || segment.p_filesz > size - segment.p_offset;
    if (segment.p_type == PT_LOAD && ends_beyond_file) return true;
  }
#endif
  return false;
}

Library Library::borrow(void* handle) {
  Library library;
  library.handle_ = handle;
  return library;
}

void* Library::symbol(const char* name) const {
  if (const trace::Interposer* interposer = trace::find_interposer()) return interposer->find_symbol(handle_, name);
  is_looking_up = true;
  void* address = dlsym(handle_, name);
  is_looking_up = false;
  return address;
}

void Library::close() {
  dlclose(handle_);
  handle_ = nullptr;
}

}  // namespace shim::loader
