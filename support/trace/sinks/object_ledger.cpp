// Counts references and bytes, and lists what was never released.
#include "support/trace/sinks/object_ledger.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "support/text.hpp"

namespace shim::trace {
namespace {

// Pinned memory is the host's.
uint64_t device_bytes_of(const NewObject& object) { return contains(object.what, "pinned") ? 0 : object.size; }

}  // namespace

void ObjectLedger::add(const NewObject& object) {
  const Key key(object.handle, object.what);
  // If the driver reuses a live handle, the earlier object was released by a call that the trace does not follow.
  if (const auto stale = live_objects_.find(key); stale != live_objects_.end()) forget(stale);
  live_objects_.emplace(key, LiveObject{object, thread_number(), now()});
  if (object.parent != 0) change_references(object.what, object.parent, 1);
  if (device_bytes_of(object) == 0) return;
  MemoryUse& memory = memory_by_source_[object.source];
  memory.current += object.size;
  memory.peak = std::max(memory.peak, memory.current);
}

void ObjectLedger::change_references(const char* what, uint64_t handle, int change) {
  const auto found = live_objects_.find({handle, what});
  if (found == live_objects_.end()) return;
  found->second.references += change;
  if (found->second.references == 0) forget(found);
}

void ObjectLedger::retire(const char* what, uint64_t handle) {
  const auto found = live_objects_.find({handle, what});
  if (found != live_objects_.end()) found->second.is_retired = true;
}

void ObjectLedger::forget(LiveObjects::iterator entry) {
  const NewObject object = entry->second;
  if (device_bytes_of(object) != 0) memory_by_source_[object.source].current -= object.size;
  live_objects_.erase(entry);
  if (object.parent != 0) change_references(object.what, object.parent, -1);
}

std::string ObjectLedger::text() const {
  std::string text;
  for (const auto& [source, memory] : memory_by_source_)
    text += format("peak of device memory: [{}] {}\n", source, describe_bytes(memory.peak));
  return text + leaks_text();
}

// There is a line for each kind of object. Under it, leaks of one size from one function share a line, largest first.
std::string ObjectLedger::leaks_text() const {
  std::vector<const LiveObject*> leaks;
  for (const auto& [key, object] : live_objects_) {
    if (!object.is_retired) leaks.push_back(&object);
  }
  if (leaks.empty()) return "never released: nothing\n";
  const auto kind_of = [](const LiveObject* leak) {
    return std::pair<std::string_view, std::string_view>(leak->source, leak->what);
  };
  const auto origin_of = [](const LiveObject* leak) {
    return std::pair(-int64_t(leak->size), std::string_view(leak->creator));
  };
  std::sort(leaks.begin(), leaks.end(), [&](const LiveObject* a, const LiveObject* b) {
    return std::tuple(kind_of(a), origin_of(a), a->created_at) < std::tuple(kind_of(b), origin_of(b), b->created_at);
  });

  std::string text;
  for (auto next = leaks.begin(); next != leaks.end();) {
    const auto kind_start = next;
    const auto kind_end =
        std::find_if(next, leaks.end(), [&](const LiveObject* leak) { return kind_of(leak) != kind_of(*next); });
    std::string details;
    uint64_t bytes = 0;
    while (next != kind_end) {
      const LiveObject& first = **next;
      const auto end =
          std::find_if(next, kind_end, [&](const LiveObject* leak) { return origin_of(leak) != origin_of(&first); });
      details += format("  {} {}from {}, first {:#x}, thread {} at {:.6f} s\n", end - next,
                        first.size != 0 ? format("of {} bytes ", first.size) : "", first.creator, first.handle,
                        first.thread, double(first.created_at) / 1e9);
      bytes += uint64_t(end - next) * first.size;
      next = end;
    }
    text += format("never released: [{}] {} x {}{}\n{}", (*kind_start)->source, (*kind_start)->what,
                   kind_end - kind_start, bytes != 0 ? ", " + describe_bytes(bytes) : "", details);
  }
  return text;
}

}  // namespace shim::trace
