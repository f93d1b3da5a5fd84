// The process on Linux and macOS.
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#ifdef __linux__
#include <sys/auxv.h>
#include <sys/syscall.h>
#endif

#include "support/os/process.hpp"

namespace shim {

bool is_privileged() {
#ifdef __linux__
  return getauxval(AT_SECURE) != 0;
#else
  return issetugid() != 0;
#endif
}

std::string environment_variable(const char* name) {
  const char* value = is_privileged() ? nullptr : std::getenv(name);
  return value != nullptr ? value : "";
}

uint64_t process_id() { return uint64_t(getpid()); }

void* find_global_symbol(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  if (address == nullptr) dlerror();  // clears the error, which the program could take for its own
  return address;
}

void before_exit(void (*action)()) {
  [[maybe_unused]] static const int registered = std::atexit(action);
#ifdef __linux__
  // exit() destroys the calling thread's thread-local variables before it runs any atexit handler.
  const bool is_main_thread = syscall(SYS_gettid) == getpid();
  if (!is_main_thread) return;
  struct RunOnDestruction {
    ~RunOnDestruction() { action(); }
    void (*action)();
  };
  thread_local const RunOnDestruction at_thread_exit{action};
#endif
}

void around_fork(void (*before)(), void (*after)()) { pthread_atfork(before, after, after); }

std::FILE* open_file(const Path& path, const char* mode) {
  return std::fopen(path.c_str(), (std::string(mode) + "e").c_str());  // "e" is O_CLOEXEC
}

ForkMark::ForkMark() {
  // This avoids a static's guard, which a child could inherit locked. If threads race here, the handler is registered
  // more than once and each fork is counted more than once, which is harmless.
  static std::atomic<bool> is_registered{false};
  if (!is_registered) is_registered = pthread_atfork(nullptr, nullptr, [] { ++forks; }) == 0;
}

// This uses readdir, because libstdc++'s directory_iterator ends the process when it cannot allocate.
std::vector<Path> entries_of(const Path& folder) {
  const auto close = [](DIR* stream) { closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> stream(opendir(folder.c_str()));
  if (!stream) throw std::filesystem::filesystem_error("cannot list", folder, {errno, std::generic_category()});
  std::vector<Path> entries;
  while (const dirent* entry = readdir(stream.get())) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..") entries.push_back(folder / name);
  }
  return entries;
}

}  // namespace shim
