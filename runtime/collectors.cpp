#include "runtime/collectors.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "support/error.hpp"
#include "support/once.hpp"

namespace shim::runtime::collectors {
namespace {

struct List {
  auto find(const Collector& wanted) {
    return std::find_if(all.begin(), all.end(), [&](const Collector& collector) {
      return collector.function == wanted.function && collector.user == wanted.user;
    });
  }

  std::vector<Collector> all;
};

List& list() {
  static auto& instance = *new List;
  return instance;
}

thread_local bool collecting = false;

}  // namespace

void add(const Collector& collector) {
  const std::lock_guard lock(process_mutex<List>());
  list().all.push_back(collector);
}

void remove(const Collector& collector) {
  const std::lock_guard lock(process_mutex<List>());
  const auto found = list().find(collector);
  if (found == list().all.end()) fail(Status::not_found, "that collector was not added with that user pointer");
  list().all.erase(found);
}

void run(Device& device, uint64_t size) {
  if (collecting) return;
  struct Collecting {
    Collecting() { collecting = true; }
    ~Collecting() { collecting = false; }
  } const scope;
  std::unique_lock lock(process_mutex<List>());
  for (const Collector& collector : std::vector(list().all)) {
    if (list().find(collector) == list().all.end()) continue;  // an earlier one removed it
    lock.unlock();
    collector.invoke(collector, device, size);
    lock.lock();
  }
}

}  // namespace shim::runtime::collectors
