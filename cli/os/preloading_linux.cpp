// Reads a program's permissions and its ELF headers.
#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "cli/os/preloading.hpp"

namespace gpushim::cli {
namespace {

// The file that execvp() will run, or "".
std::string file_of_command(const std::string& command) {
  if (command.find('/') != std::string::npos) return command;
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable != nullptr ? variable : "/bin:/usr/bin");
  std::string folder;
  while (std::getline(folders, folder, ':')) {
    std::string file = (folder.empty() ? "." : folder) + "/" + command;
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return "";
}

bool changes_user_or_group(const std::string& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return false;
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
         ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid());
}

template <class Header>
bool read_at(std::ifstream& stream, uint64_t offset, Header& header) {
  return bool(stream.seekg(std::streamoff(offset)).read(reinterpret_cast<char*>(&header), sizeof header));
}

}  // namespace

std::string why_preloading_is_ignored(const std::string& command) {
  const std::string file = file_of_command(command);
  if (changes_user_or_group(file)) return "it is setuid or setgid";

  std::ifstream stream(file, std::ios::binary);
  Elf64_Ehdr header{};
  const bool is_elf = read_at(stream, 0, header) && std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
  if (!is_elf) return "";  // a script's interpreter is nearly always dynamically linked
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return "it is a 32-bit program";
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    const bool is_read = read_at(stream, header.e_phoff + index * header.e_phentsize, segment);
    if (!is_read || segment.p_type == PT_INTERP) return "";
  }
  return "it is statically linked";
}

}  // namespace gpushim::cli
