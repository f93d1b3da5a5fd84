// The system's dynamic linker.
#pragma once

#include <string>

#include "support/files.hpp"

namespace shim::loader {

// A library stays loaded for good unless close() is called, which is only for one that turned out to be no driver.
class Library {
 public:
  // A function that is bound lazily ends the process if it turns out to be missing, so that is only for a library which
  // a probe has bound. It saves 4 ms on a driver that brings LLVM.
  enum class Binding { now, lazy };

  // Opens a path, or a bare name by the system's search. On failure the result is false, and `error` says why.
  static Library open(const Path& name, std::string& error, Binding binding = Binding::now);

  // False in a statically linked program. Its dlopen brings in a second C library, on which drivers crash.
  static bool can_open();

  // The library of that bare name if the process has it already.
  static Library already_open(const Path& name);

  // Whether the system's search for that bare name could end in the current folder.
  static bool shadowed(const Path& name);

  // Whether the file ends before its segments do. The linker would map it all the same, and die of SIGBUS.
  static bool cut_short(const Path& file);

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
