// The process's environment, exit, forks and open files, which differ between systems.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace shim {

// Whether the program is setuid or setgid, in which case its environment cannot be trusted.
bool is_privileged();

// The variable's value; "" if it is not set or the program is privileged.
std::string environment_variable(const char* name);

uint64_t process_id();

// The address of a symbol that the program or a preloaded library exports, or null. It is always null on Windows.
void* find_global_symbol(const char* name);

// Registers `action` to run as early as possible when the process exits. If this is the main thread, and that thread
// exits, it runs before any static is destroyed. It may run twice. Only one action can be registered.
void before_exit(void (*action)());

// Registers `before` to run ahead of every fork(), and `after` to run in both the parent and the child.
void around_fork(void (*before)(), void (*after)());

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Like fopen(), but programs that this process starts do not inherit the file.
std::FILE* open_file(const Path& path, const char* mode);

// Remembers which process created it, so that a forked child can tell what it has inherited.
class ForkMark {
 public:
  ForkMark();
  bool inherited() const { return forks.load(std::memory_order_relaxed) != forks_at_creation_; }

 private:
  static inline std::atomic<uint32_t> forks{0};  // incremented in the child of each fork
  uint32_t forks_at_creation_ = forks.load();
};

// The paths in a folder, in no particular order. Throws std::filesystem::filesystem_error.
std::vector<Path> entries_of(const Path& folder);

}  // namespace shim
