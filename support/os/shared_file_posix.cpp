// SharedFile on Linux and macOS, with fcntl's record locks.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/os/shared_file.hpp"

namespace shim {
namespace {

struct flock lock_on_byte(uint64_t offset, short type) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = off_t(offset);
  lock.l_len = 1;
  return lock;
}

void set_lock(intptr_t descriptor, uint64_t offset, short type) {
  struct flock lock = lock_on_byte(offset, type);
  while (fcntl(int(descriptor), F_SETLKW, &lock) != 0 && errno == EINTR) continue;
}

}  // namespace

SharedFile::SharedFile(const Path& path)
    : path_(std::filesystem::absolute(path)), handle_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
  struct stat status {};
  if (handle_ < 0 || fstat(int(handle_), &status) != 0) throw std::system_error(errno, std::generic_category());
  device_ = uint64_t(status.st_dev);
  inode_ = uint64_t(status.st_ino);
}

SharedFile::~SharedFile() {
  if (has_own_descriptor()) close(int(handle_));
}

// A descriptor that the program has closed may by now be one of the program's own files.
bool SharedFile::has_own_descriptor() const {
  struct stat status {};
  return fstat(int(handle_), &status) == 0 && uint64_t(status.st_dev) == device_ && uint64_t(status.st_ino) == inode_;
}

void SharedFile::lock() {
  if (!has_own_descriptor()) {
    handle_ = open(path_.c_str(), O_RDWR | O_CLOEXEC);
    mark_in_use();
  }
  set_lock(handle_, kWriteLockByte, F_WRLCK);
}

void SharedFile::unlock() { set_lock(handle_, kWriteLockByte, F_UNLCK); }

void SharedFile::mark_in_use() { set_lock(handle_, kInUseByte, F_RDLCK); }

bool SharedFile::is_used_by_another_process() {
  struct flock lock = lock_on_byte(kInUseByte, F_WRLCK);
  return fcntl(int(handle_), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

uint64_t SharedFile::size() {
  struct stat status {};
  return fstat(int(handle_), &status) == 0 ? uint64_t(status.st_size) : 0;
}

std::string_view SharedFile::read_at(uint64_t offset, std::span<char> buffer) {
  const ssize_t count = pread(int(handle_), buffer.data(), buffer.size(), off_t(offset));
  return {buffer.data(), count > 0 ? size_t(count) : 0};
}

bool SharedFile::write_at(uint64_t offset, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = pwrite(int(handle_), text.data(), text.size(), off_t(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    text.remove_prefix(size_t(count));
    offset += uint64_t(count);
  }
  return true;
}

bool SharedFile::truncate(uint64_t size) { return ftruncate(int(handle_), off_t(size)) == 0; }

}  // namespace shim
