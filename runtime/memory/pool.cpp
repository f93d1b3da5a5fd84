#include "runtime/memory/pool.hpp"

#include <algorithm>

#include "support/settings.hpp"
#include "support/trace/trace.hpp"

namespace shim::runtime {
namespace {

// By default the pool holds a sixteenth of the device's memory, up to this.
constexpr uint64_t kMaxDefaultLimit = uint64_t{4} << 30;
constexpr size_t kMaxBlocks = 4096;

}  // namespace

uint64_t Pool::limit() const {
  if (!is_enabled_) return 0;
  static const std::optional<uint64_t> chosen = settings::freeze(
      Setting::pool_limit, [](std::string_view value) { return settings::parse_size(Setting::pool_limit, value); });
  return chosen.value_or(std::min(device_memory_ / 16, kMaxDefaultLimit));
}

// A driver's free may wait for the device, so blocks are never freed under the lock. They move to a list that the
// caller declares before the lock, and that is therefore destroyed after it.
void Pool::move_out(Entries::iterator entry, Entries& to) {
  held_ -= entry->block.size;
  by_size_.erase(entry->by_size);
  to.splice(to.end(), entries_, entry);
}

Pool::Block Pool::take(uint64_t size) {
  Entries taken;
  {
    const std::lock_guard lock(mutex_);
    const auto found = by_size_.lower_bound(size);
    if (found == by_size_.end() || found->first - size > size / 8) return {};
    move_out(found->second, taken);
  }
  Block& block = taken.front().block;
  if (trace::enabled()) trace::acquired(trace_source_, "buffer", block.memory->handle, block.size, "gpushim's pool");
  return std::move(block);
}

void Pool::put(Block block) noexcept try {
  if (trace::enabled()) trace::kept("buffer", block.memory->handle);
  const uint64_t size = block.size;
  Entries added, evicted;
  added.push_back({std::move(block), {}});
  const std::lock_guard lock(mutex_);
  // The newest block of a size is taken first, since it is the likeliest to be in a cache.
  added.front().by_size = by_size_.emplace_hint(by_size_.lower_bound(size), size, added.begin());
  entries_.splice(entries_.end(), added);
  held_ += size;
  while (held_ > limit() || entries_.size() > kMaxBlocks) move_out(entries_.begin(), evicted);
} catch (const std::bad_alloc&) {
  // The block is freed.
}

void Pool::trim() noexcept {
  Entries all;
  const std::lock_guard lock(mutex_);
  while (!entries_.empty()) move_out(entries_.begin(), all);
}

}  // namespace shim::runtime
