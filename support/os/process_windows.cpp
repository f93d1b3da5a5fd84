// The process on Windows, which has no fork and no setuid.
#include <windows.h>

#include "support/os/process.hpp"

namespace shim {

bool is_privileged() { return false; }

std::string environment_variable(const char* name) {
  std::wstring value(32768, L'\0');  // the maximum length of a variable
  value.resize(GetEnvironmentVariableW(path_of(name).c_str(), value.data(), DWORD(value.size())));
  return text_of(value);
}

uint64_t process_id() { return GetCurrentProcessId(); }

void* find_global_symbol(const char* /*name*/) { return nullptr; }

// Windows ends a process's other threads before it destroys a library's statics, so nothing can race.
void before_exit(void (* /*action*/)()) {}

void around_fork(void (* /*before*/)(), void (* /*after*/)()) {}

std::FILE* open_file(const Path& path, const char* mode) {
  return _wfopen(path.c_str(), path_of(std::string(mode) + "N").c_str());  // "N" prevents inheritance
}

ForkMark::ForkMark() = default;

std::vector<Path> entries_of(const Path& folder) { return {std::filesystem::directory_iterator(folder), {}}; }

}  // namespace shim
