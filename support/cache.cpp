// Each entry is one file, named KEY.gpushim-cache, that holds a checksum and then the bytes.
#include "support/cache.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "support/error.hpp"
#include "support/os/private_folder.hpp"
#include "support/os/process.hpp"
#include "support/settings.hpp"
#include "support/trace/trace.hpp"

namespace shim::cache {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kDefaultSizeLimit = uint64_t{256} << 20;
constexpr size_t kDigestLength = 32;  // a 128-bit hash in hexadecimal
constexpr std::string_view kEntrySuffix = ".gpushim-cache";

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return format("{:016x}{:016x}", hash.high64, hash.low64);
}

// The checksum covers the key too, so it also detects an intact entry that is stored under the wrong name.
std::string checksum_of(std::string_view key, std::string_view bytes) { return key_of({key, bytes}); }

// Empty if the cache is off.
Path cache_folder() {
  const std::string& value = settings::get(Setting::cache);
  if (settings::is_off(value)) return {};
  if (!value.empty() && !settings::is_on(value)) return path_of(value);
  const Path caches = user_cache_folder();
  return caches.empty() ? caches : caches / "gpushim";
}

Path entry_path(const Path& folder, const std::string& key) { return folder / (key + std::string(kEntrySuffix)); }

// The folder may also hold the user's own files, which must never be evicted.
bool is_entry(const Path& file) {
  const std::string name = text_of(file.filename());
  std::error_code ignored;
  return name.find_first_not_of("0123456789abcdef") == kDigestLength && name.substr(kDigestLength) == kEntrySuffix &&
         is_regular_file(fs::symlink_status(file, ignored));
}

// This takes one system call a file, and choosing what to evict takes three. It may count too much, but not too little.
uint64_t size_of_files(const std::vector<Path>& files) {
  uint64_t total = 0;
  for (const Path& file : files) {
    std::error_code error;
    const uint64_t size = fs::file_size(file, error);
    if (!error) total += size;
  }
  return total;
}

// Deletes the least recently used entries until the rest fit the limit. Other processes may be doing the same, so a
// file can vanish at any point.
void evict(const Path& folder, uint64_t limit) {
  const std::vector<Path> files = entries_of(folder);
  if (size_of_files(files) <= limit) return;

  struct Entry {
    fs::file_time_type used;
    uint64_t size;
    Path path;
  };
  std::vector<Entry> entries;
  uint64_t total = 0;
  std::error_code gone;
  for (const Path& file : files) {
    if (!is_entry(file)) continue;
    Entry entry{fs::last_write_time(file, gone), fs::file_size(file, gone), file};
    if (gone) continue;
    total += entry.size;
    entries.push_back(std::move(entry));
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& one, const Entry& other) { return one.used < other.used; });
  for (auto entry = entries.begin(); total > limit; ++entry) {
    fs::remove(entry->path, gone);
    total -= entry->size;
  }
}

// The modification time records the last use. It is set explicitly even for a new file, because the file system's own
// timestamps are too coarse to order two uses in one program.
void mark_used(const Path& path) {
  std::error_code ignored;  // the cache may be read-only
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

// Writes and closes the file.
std::error_code write_and_close(File file, std::string_view contents) {
  const bool is_written = std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size();
  if (!is_written) return {errno, std::generic_category()};
  const bool is_closed = std::fclose(file.release()) == 0;
  if (!is_closed) return {errno, std::generic_category()};
  return {};
}

// Writes a temporary file and renames it, so that no other process reads half an entry.
void write_entry(const Path& folder, const std::string& key, std::string_view bytes) {
  // The temporary file is named like an entry, so that one left by a killed process is evicted in time.
  std::random_device random;
  const Path temporary = entry_path(folder, key_of({key, format("{} {} {}", process_id(), random(), random())}));
  File file(open_file(temporary, "wb"), std::fclose);
  if (!file) fail(Status::file_error, "{}", std::generic_category().message(errno));
  std::error_code ignored;
  fs::permissions(temporary, fs::perms::owner_read | fs::perms::owner_write, ignored);

  const std::string contents = checksum_of(key, bytes).append(bytes);
  std::error_code error = write_and_close(std::move(file), contents);
  if (!error) {
    mark_used(temporary);
    fs::rename(temporary, entry_path(folder, key), error);
  }
  if (error) {
    fs::remove(temporary);
    fail(Status::file_error, "{}", error.message());
  }
}

void trace_outcome(const char* action, const std::string& key, std::string_view outcome) {
  trace::line("gpushim", format("cache_{}(key={}) = {}", action, key, outcome));
}

uint64_t size_limit() {
  return settings::parse_size(Setting::cache_limit, settings::get(Setting::cache_limit)).value_or(kDefaultSizeLimit);
}

}  // namespace

bool can_store() try {
  const Path folder = cache_folder();
  if (folder.empty() || size_limit() == 0) return false;
  require_private_folder(folder);
  return is_writable(folder);
} catch (const Error&) {
  return false;
}

std::string key_of(std::initializer_list<std::string_view> parts) {
  std::string digests = GPUSHIM_VERSION;
  for (const std::string_view part : parts) digests += digest_of(part);
  return digest_of(digests);
}

std::optional<std::string> find(const std::string& key) {
  const Path folder = cache_folder();
  if (folder.empty()) return std::nullopt;
  const uint64_t limit = size_limit();
  try {
    require_private_folder(folder);
    const Path path = entry_path(folder, key);
    if (!is_file(path)) fail(Status::not_found, "no entry");
    std::string bytes = read_file(path, limit);
    if (bytes.size() < kDigestLength ||
        !bytes.starts_with(checksum_of(key, std::string_view(bytes).substr(kDigestLength)))) {
      fail(Status::file_error, "the entry is damaged");
    }
    mark_used(path);
    trace_outcome("find", key, "hit");
    bytes.erase(0, kDigestLength);
    return bytes;
  } catch (const std::runtime_error& error) {
    trace_outcome("find", key, format("miss ({})", error.what()));
    return std::nullopt;
  }
}

void store(const std::string& key, std::string_view bytes) {
  const Path folder = cache_folder();
  if (folder.empty()) return;
  const uint64_t limit = size_limit();
  const uint64_t size = kDigestLength + bytes.size();
  try {
    require_private_folder(folder);
    if (size > limit)
      fail(Status::limit_exceeded, "it has {}, and the limit is {}", describe_bytes(size), describe_bytes(limit));
    write_entry(folder, key, bytes);
    evict(folder, limit);
    trace_outcome("store", key, "stored");
  } catch (const std::runtime_error& error) {
    trace_outcome("store", key, format("failed ({})", error.what()));
  }
}

}  // namespace shim::cache
