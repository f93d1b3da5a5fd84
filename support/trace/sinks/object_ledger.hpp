// Follows the driver's objects for the summary, which reports the peak of device memory and the leaks.
#pragma once

#include <map>
#include <string>

#include "support/trace/sink.hpp"

namespace shim::trace {

class ObjectLedger {
 public:
  void add(const NewObject& object);
  void change_references(const char* what, uint64_t handle, int change);
  void retire(const char* what, uint64_t handle);

  // The summary's last lines.
  std::string text() const;

 private:
  // The handle, and what kind of object it is, such as "buffer".
  using Key = std::pair<uint64_t, std::string_view>;

  struct LiveObject : NewObject {
    uint64_t thread, created_at;
    int64_t references = 1;
    bool is_retired = false;
  };
  using LiveObjects = std::map<Key, LiveObject>;

  struct MemoryUse {
    uint64_t current = 0, peak = 0;
  };

  void forget(LiveObjects::iterator entry);
  std::string leaks_text() const;

  LiveObjects live_objects_;
  std::map<std::string_view, MemoryUse> memory_by_source_;
};

}  // namespace shim::trace
