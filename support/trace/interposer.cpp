// Both ends of the link between a program's own copy of gpushim and the interposer's.
#include "support/trace/interposer.hpp"

#include "support/os/process.hpp"
#include "support/settings.hpp"
#include "support/trace/destination.hpp"
#include "support/trace/dispatcher.hpp"

namespace shim::trace {
namespace {

// Its code runs in the interposer's copy, whichever copy calls it. The interposer ends the trace, so finish() is empty.
class ForwardingSink final : public Sink {
 public:
  void on_event(const Event& event) override { emit(event); }
  void on_crash(std::string_view report) override {
    if (Sink* sink = sink_for_crash_report()) sink->on_crash(report);
  }

  Needs needs() const override { return trace::needs(); }

  void on_acquired(const NewObject& object) override {
    acquired(object.source, object.what, object.handle, object.size, object.creator, object.parent);
  }
  void on_references_changed(const char* what, uint64_t handle, int change) override {
    if (change > 0) return retained(what, handle);
    released(what, handle);
  }
  void on_retired(const char* what, uint64_t handle) override { retired(what, handle); }
};

const Interposer* look_for_interposer() {
  const auto describe = reinterpret_cast<const Interposer* (*)()>(find_global_symbol("gpushim_interposer"));
  const Interposer* found = describe != nullptr ? describe() : nullptr;
  if (found == nullptr || std::string_view(found->version) != GPUSHIM_VERSION) return nullptr;
  return found->thread_number != thread_number ? found : nullptr;
}

}  // namespace

const Interposer* find_interposer() {
  // A static's guard is avoided, because a forked child could inherit it locked. Threads that race find the same.
  static constinit std::atomic<const Interposer*> found{nullptr};
  static constinit std::atomic<bool> has_looked{false};
  if (!has_looked) {
    found = look_for_interposer();
    has_looked = true;
  }
  return found;
}

Interposer describe_own_trace() {
  return {GPUSHIM_VERSION, new ForwardingSink, thread_number, is_profiled, add_work_collector, nullptr, nullptr};
}

void reset_file() noexcept try {
  const std::string& value = settings::get(Setting::trace);
  // A named pipe is left alone, because its reader would take the close for the end of the trace.
  if (Destination::is_file_per_process(value) || !is_file(path_of(value))) return;
  const Destination opened(value, Process::in_inherited_run());
} catch (const std::exception&) {
  // The first process that has something to write reports the error.
}

}  // namespace shim::trace
