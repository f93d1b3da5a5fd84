// SharedFile on Windows, with LockFileEx.
#include <io.h>
#include <windows.h>

#include "support/os/shared_file.hpp"

namespace shim {
namespace {

HANDLE handle_of(const File& file) { return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file.get()))); }

OVERLAPPED position_at(uint64_t offset) {
  OVERLAPPED position{};
  position.Offset = DWORD(offset);
  position.OffsetHigh = DWORD(offset >> 32);
  return position;
}

bool lock_byte(const File& file, uint64_t offset, DWORD flags) {
  OVERLAPPED position = position_at(offset);
  return LockFileEx(handle_of(file), flags, 0, 1, 0, &position) != 0;
}

void unlock_byte(const File& file, uint64_t offset) {
  OVERLAPPED position = position_at(offset);
  UnlockFileEx(handle_of(file), 0, 1, 0, &position);
}

}  // namespace

void SharedFile::lock() { lock_byte(file_, kWriteLockByte, LOCKFILE_EXCLUSIVE_LOCK); }

void SharedFile::unlock() { unlock_byte(file_, kWriteLockByte); }

void SharedFile::mark_in_use() { lock_byte(file_, kInUseByte, 0); }

bool SharedFile::is_used_by_another_process() {
  if (!lock_byte(file_, kInUseByte, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY))
    return GetLastError() == ERROR_LOCK_VIOLATION;
  unlock_byte(file_, kInUseByte);
  return false;
}

uint64_t SharedFile::size() {
  LARGE_INTEGER size{};
  GetFileSizeEx(handle_of(file_), &size);
  return uint64_t(size.QuadPart);
}

std::string_view SharedFile::read_at(uint64_t offset, std::span<char> buffer) {
  OVERLAPPED position = position_at(offset);
  DWORD count = 0;
  ReadFile(handle_of(file_), buffer.data(), DWORD(buffer.size()), &count, &position);
  return {buffer.data(), count};
}

bool SharedFile::write_at(uint64_t offset, std::string_view text) {
  OVERLAPPED position = position_at(offset);
  DWORD count = 0;
  return WriteFile(handle_of(file_), text.data(), DWORD(text.size()), &count, &position) != 0 && count == text.size();
}

bool SharedFile::truncate(uint64_t size) {
  LARGE_INTEGER end{};
  end.QuadPart = LONGLONG(size);
  return SetFilePointerEx(handle_of(file_), end, nullptr, FILE_BEGIN) != 0 && SetEndOfFile(handle_of(file_)) != 0;
}

}  // namespace shim
