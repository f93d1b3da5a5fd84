// A shared library, opened with the system's dynamic linker.
#pragma once

#include <string>

#include "support/files.hpp"

namespace shim::loader {

// A library stays loaded until the process ends. close() is only for one that turned out not to be a driver.
class Library {
 public:
  // Lazy binding saves 4 ms on a driver that brings LLVM. But a symbol that is missing then ends the process, so use it
  // only for a library that the probe has already bound.
  enum class Binding { now, lazy };

  // Opens a path, or has the system search for a bare name. On failure the result is false, and `error` says why.
  static Library open(const Path& name, std::string& error, Binding binding = Binding::now);

  // False in a statically linked program. There dlopen loads a second C library, which makes drivers crash.
  static bool can_open();

  // The library of that bare name if it is already in the process. Otherwise the result is false.
  static Library already_open(const Path& name);

  // Whether the system's search for that bare name could find a file in the current folder, which is not trusted.
  static bool would_load_from_current_folder(const Path& name);

  // Whether the file ends before its segments do. The dynamic linker would map it anyway, and die of SIGBUS.
  static bool is_truncated(const Path& file);

  // The next two are not on Windows.

  // The library that dlopen() has returned to someone else. Do not close it.
  static Library borrow(void* handle);

  // True while this thread is in symbol(). A relinked program wraps the look-ups of others, but not these.
  static thread_local bool is_looking_up;

  explicit operator bool() const { return handle_ != nullptr; }
  void* symbol(const char* name) const;
  // The file that was opened.
  const Path& path() const { return path_; }
  void close();

 private:
  void* handle_ = nullptr;
  Path path_;
};

}  // namespace shim::loader
