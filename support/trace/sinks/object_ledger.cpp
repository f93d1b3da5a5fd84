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
  const LiveObject& object = entry->second;
  if (device_bytes_of(object) != 0) memory_by_source_[object.source].current -= object.size;
  live_objects_.erase(entry);
}

std::string ObjectLedger::text() const {
  std::string text;
  for (const auto& [source, memory] : memory_by_source_)
    text += format("peak of device memory: [{}] {}\n", source, describe_bytes(memory.peak));
  return text + leaks_text();
}

// There is a line for each kind of object. Under it, leaks of one size from one function share a line, largest first.
std::string ObjectLedger::leaks_text() const {
  struct Leaks {
    uint64_t count = 0, bytes = 0;
    const LiveObject* first = nullptr;
  };
  // The keys sort as the lines do. That of a whole kind has no size and no function, so it comes before its parts.
  std::map<std::string, Leaks> lines;
  for (const auto& [key, object] : live_objects_) {
    if (object.is_retired) continue;
    const std::string kind = format("[{}] {}", object.source, object.what);
    for (const std::string& line : {kind, format("{}\n{:020}{}", kind, ~object.size, object.creator)}) {
      Leaks& leaks = lines[line];
      ++leaks.count;
      leaks.bytes += object.size;
      if (leaks.first == nullptr || object.created_at < leaks.first->created_at) leaks.first = &object;
    }
  }
  std::string text = lines.empty() ? "never released: nothing\n" : "";
  for (const auto& [line, leaks] : lines) {
    const LiveObject& first = *leaks.first;
    if (contains(line, "\n")) {
      text += format("  {} {}from {}, first {:#x}, thread {} at {:.6f} s\n", leaks.count,
                     first.size != 0 ? format("of {} bytes ", first.size) : "", first.creator, first.handle,
                     first.thread, double(first.created_at) / 1e9);
    } else {
      text += format("never released: {} x {}{}\n", line, leaks.count,
                     leaks.bytes != 0 ? ", " + describe_bytes(leaks.bytes) : "");
    }
  }
  return text;
}

}  // namespace shim::trace
