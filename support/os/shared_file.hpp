// A regular file that several processes write to in turn.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "support/files.hpp"

namespace shim {

// A signal handler may call any member of an open file. Locks belong to a process, and a forked child has none of its
// parent's. On a file system that has no locks, every lock is granted at once.
class SharedFile {
 public:
  // Opens a file that exists. Throws std::system_error.
  explicit SharedFile(const Path& path);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  // One process at a time has this lock. It does not keep a process's own threads apart. Take it before any read or
  // write: it opens the file again if the program has closed our descriptor, as a daemon does.
  void lock();
  void unlock();

  // Marks the file as in use by this process, until the process closes it or ends.
  void mark_in_use();
  bool is_used_by_another_process();

  uint64_t size();
  // Returns the part of `buffer` that was filled.
  std::string_view read_at(uint64_t offset, std::span<char> buffer);
  // These return false if they fail.
  bool write_at(uint64_t offset, std::string_view text);
  bool truncate(uint64_t size);

 private:
  // Each lock covers one byte. They lie beyond any real content, because on Windows a lock also keeps readers out.
  static constexpr uint64_t kWriteLockByte = uint64_t{1} << 62, kInUseByte = kWriteLockByte + 1;

  bool has_own_descriptor() const;  // not on Windows, where programs do not close what they have not opened

  const Path path_;  // absolute
  intptr_t handle_;  // a descriptor, or a HANDLE on Windows
  uint64_t device_ = 0, inode_ = 0;
};

}  // namespace shim
