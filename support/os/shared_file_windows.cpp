// SharedFile on Windows, with LockFileEx.
#include <windows.h>

#include <system_error>

#include "support/os/shared_file.hpp"

namespace shim {
namespace {

HANDLE handle_of(intptr_t file) { return reinterpret_cast<HANDLE>(file); }

OVERLAPPED position_at(uint64_t offset) {
  OVERLAPPED position{};
  position.Offset = DWORD(offset);
  position.OffsetHigh = DWORD(offset >> 32);
  return position;
}

bool lock_byte(intptr_t file, uint64_t offset, DWORD flags) {
  OVERLAPPED position = position_at(offset);
  return LockFileEx(handle_of(file), flags, 0, 1, 0, &position) != 0;
}

void unlock_byte(intptr_t file, uint64_t offset) {
  OVERLAPPED position = position_at(offset);
  UnlockFileEx(handle_of(file), 0, 1, 0, &position);
}

}  // namespace

SharedFile::SharedFile(const Path& path)
    : path_(path),
      handle_(reinterpret_cast<intptr_t>(CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE,
                                                     FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING,
                                                     FILE_ATTRIBUTE_NORMAL, nullptr))) {
  if (handle_of(handle_) == INVALID_HANDLE_VALUE) throw std::system_error(int(GetLastError()), std::system_category());
}

SharedFile::~SharedFile() { CloseHandle(handle_of(handle_)); }

void SharedFile::lock() { lock_byte(handle_, kWriteLockByte, LOCKFILE_EXCLUSIVE_LOCK); }

void SharedFile::unlock() { unlock_byte(handle_, kWriteLockByte); }

void SharedFile::mark_in_use() { lock_byte(handle_, kInUseByte, 0); }

bool SharedFile::is_used_by_another_process() {
  if (!lock_byte(handle_, kInUseByte, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY))
    return GetLastError() == ERROR_LOCK_VIOLATION;
  unlock_byte(handle_, kInUseByte);
  return false;
}

uint64_t SharedFile::size() {
  LARGE_INTEGER size{};
  GetFileSizeEx(handle_of(handle_), &size);
  return uint64_t(size.QuadPart);
}

std::string_view SharedFile::read_at(uint64_t offset, std::span<char> buffer) {
  OVERLAPPED position = position_at(offset);
  DWORD count = 0;
  ReadFile(handle_of(handle_), buffer.data(), DWORD(buffer.size()), &count, &position);
  return {buffer.data(), count};
}

bool SharedFile::write_at(uint64_t offset, std::string_view text) {
  OVERLAPPED position = position_at(offset);
  DWORD count = 0;
  return WriteFile(handle_of(handle_), text.data(), DWORD(text.size()), &count, &position) != 0 && count == text.size();
}

bool SharedFile::truncate(uint64_t size) {
  LARGE_INTEGER end{};
  end.QuadPart = LONGLONG(size);
  return SetFilePointerEx(handle_of(handle_), end, nullptr, FILE_BEGIN) != 0 && SetEndOfFile(handle_of(handle_)) != 0;
}

}  // namespace shim
