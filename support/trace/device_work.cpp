// Keeps track of who times the work on devices, and has them report it before a trace ends.
#include <cstdlib>
#include <mutex>
#include <vector>

#include "support/once.hpp"
#include "support/trace/interposer.hpp"

namespace shim::trace {
namespace {

std::atomic<const char*> profiled_source{nullptr};

struct WorkCollectors {
  std::mutex mutex;
  std::vector<void (*)()> functions;
};

// A forked child starts with none, because it must not call its parent's drivers.
WorkCollectors& work_collectors() {
  static constinit PerProcess<WorkCollectors> collectors;
  return collectors.get([](const WorkCollectors* /*inherited*/) { return WorkCollectors{}; });
}

// Exit handlers run last first, so each collector runs before the handlers of its own driver.
void run_and_remove_last_collector() {
  WorkCollectors& collectors = work_collectors();
  std::unique_lock lock(collectors.mutex);
  if (collectors.functions.empty()) return;
  const auto collect = collectors.functions.back();
  collectors.functions.pop_back();
  lock.unlock();
  collect();
}

}  // namespace

void set_profiled_source(const char* source) { profiled_source = source; }

bool is_profiled(std::string_view source) {
  if (const Interposer* interposer = find_interposer()) return interposer->is_profiled(source);
  const char* profiled = profiled_source;
  return profiled != nullptr && source == profiled;
}

void add_work_collector(void (*collect)()) {
  if (const Interposer* interposer = find_interposer()) interposer->add_work_collector(collect);
  WorkCollectors& collectors = work_collectors();
  const std::lock_guard lock(collectors.mutex);
  collectors.functions.push_back(collect);
  std::atexit(run_and_remove_last_collector);
}

void collect_work() {
  WorkCollectors& collectors = work_collectors();
  std::unique_lock lock(collectors.mutex);
  const std::vector<void (*)()> functions = collectors.functions;
  lock.unlock();
  for (const auto collect : functions) collect();
}

}  // namespace shim::trace
