// Sends events to the sink that GPUSHIM_TRACE names, and to the application's listener.
#include "support/trace/dispatcher.hpp"

#include <chrono>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "support/error.hpp"
#include "support/os/process.hpp"
#include "support/settings.hpp"
#include "support/trace/active_calls.hpp"
#include "support/trace/crash_handler.hpp"
#include "support/trace/destination.hpp"
#include "support/trace/interposer.hpp"
#include "support/trace/termination.hpp"

namespace shim::trace {
namespace {

// It is shared so that a thread can go on calling it while another thread replaces it.
using Listener = std::shared_ptr<const std::function<void(const Event&)>>;

// The parts of the dispatcher's state that are read without its lock.
std::atomic<bool> is_finishing_taken_over{false};
std::atomic<Sink*> current_sink{nullptr};
// Set instead of a sink of our own. It has a lock of its own, and fork() takes the two in no fixed order. So it is
// never called with ours held.
std::atomic<Sink*> interposers_sink{nullptr};

std::atomic<bool> is_crashing{false}, crash_is_in_driver{false};

void report_crash(const char* cause, bool is_fatal) {
  Sink* sink = sink_for_crash_report();
  if (sink == nullptr) return;
  if (is_fatal) {
    crash_is_in_driver = is_in_driver_call();
    is_crashing = true;
    finish_before_death();
  }
  if (report_own_active_call(*sink, cause)) return;
  // A JVM takes many faults on purpose and recovers, so a fault outside a driver call is reported only if it is fatal.
  if (!is_fatal) return;
  report_all_active_calls(*sink, "another thread crashed");
  sink->on_crash("");  // writes the buffered events even if no thread was in a driver
}

void flush_sink();
void collect_and_finish();

// Hold `mutex` to use any other member.
class TraceDispatcher {
 public:
  // `joined` is set if the events are to go to the interposer.
  void configure(std::string_view value, Process (*describe_process)(), std::optional<Needs> joined = std::nullopt) {
    const bool is_off = value.empty() || settings::is_off(value);
    // When the same file is opened again, the old trace must end first. Its events would otherwise go into the new one.
    if (value == destination_.value()) start({});
    start(is_off || joined ? Destination() : Destination(value, describe_process()));
    interposers_sink = joined ? find_interposer()->sink : nullptr;
    interposers_needs_ = joined.value_or(Needs());
    is_configured_ = true;
    if (!is_off && !has_crash_handler_) {
      has_crash_handler_ = true;
      install_crash_handler(report_crash);
    }
    publish_flags();
  }

  void configure_from_environment(std::optional<Needs> joined) try {
    if (is_configured_) return;
    const std::string& value = settings::get(Setting::trace);
    if (!value.empty()) settings::check_switch(Setting::trace_timing, settings::get(Setting::trace_timing));
    configure(value, Process::in_inherited_run, joined);
  } catch (const Error& error) {
    turn_off_after(error);
  }

  // Null if nothing is being written.
  Sink* sink() {
    if (sink_ && sink_owner_.inherited()) restart_after_fork();
    return sink_.get();
  }

  // Call after the sink or the listener has changed.
  void publish_flags() {
    Needs needs = sink_ ? sink_->needs() : interposers_needs_;
    needs.is_known = is_configured_;
    needs.arguments |= bool(listener);
    needs.details |= bool(listener);
    needs.device_times = (needs.device_times || listener) && !settings::is_off(settings::get(Setting::trace_timing));
    maybe_on = sink_ || listener || interposers_sink != nullptr || !is_configured_;
    current_needs = needs;
  }

  std::mutex mutex;
  Listener listener;
  std::unordered_map<uint64_t, std::string> kernel_names;

 private:
  void restart_after_fork() try { start(destination_.for_forked_child()); } catch (const Error& error) {
    turn_off_after(error);
  }

  // For an error that no API call could return.
  void turn_off_after(const Error& error) {
    console::write(console::Stream::errors, format("[gpushim] {}; tracing is off\n", error.what()));
    configure("", Process::in_new_run);
  }

  void start(Destination destination) {
    std::unique_ptr<Sink> next = destination.make_sink(is_finishing_taken_over);
    current_sink = next.get();
    // An inherited sink is dropped unfinished, because the parent will finish it.
    if (sink_ && !sink_owner_.inherited()) sink_->finish();
    sink_ = std::move(next);
    sink_owner_ = {};
    destination_ = std::move(destination);
    // The watcher is a thread, and an application that sets GPUSHIM_THREADS has counted the library's threads.
    const bool needs_watcher = sink_ && sink_->holds_events() && settings::get(Setting::threads).empty();
    if (needs_watcher || (sink_ && is_finishing_taken_over)) watch_for_termination({flush_sink, collect_and_finish});
  }

  Destination destination_;
  std::unique_ptr<Sink> sink_;
  ForkMark sink_owner_;
  Needs interposers_needs_;
  bool is_configured_ = false, has_crash_handler_ = false;
};

TraceDispatcher& dispatcher() {
  static auto& instance = *[] {
    // fork() takes this lock, so that a child does not inherit it from a thread that the child lacks. The settings'
    // lock is taken inside this one, and fork() runs its handlers last first, so the settings must register first.
    settings::get(Setting::trace);
    around_fork([] { dispatcher().mutex.lock(); }, [] { dispatcher().mutex.unlock(); });
    return new TraceDispatcher;  // never destroyed, because finalizers may call gpushim after main
  }();
  return instance;
}

// It is created as the library loads, so that a fork cannot find another thread halfway through creating it.
[[gnu::constructor]] void create_dispatcher() { dispatcher(); }

// This runs after the application's exit handlers and static destructors, which may still call a driver.
[[gnu::destructor]] void finish_at_exit() {
  if (!is_finishing_taken_over) finish();
}

template <class Action>
void with_sink(const Action& action) {
  if (!enabled()) return;
  if (Sink* sink = interposers_sink) return action(*sink);
  const std::lock_guard lock(dispatcher().mutex);
  if (Sink* sink = dispatcher().sink()) action(*sink);
}

void flush_sink() {
  with_sink([](Sink& sink) { sink.flush(); });
}

void collect_and_finish() {
  // A driver that has crashed may hold its locks.
  if (!crash_is_in_driver) collect_work();
  if (!is_crashing) return configure("");
  // The crash handler still needs the sink for its report.
  with_sink([](Sink& sink) { sink.before_fatal_crash(); });
}

// Returns nothing unless the process has an interposer, and `value` asks for the trace that it writes.
std::optional<Needs> needs_of_interposer(std::string_view value) {
  const Interposer* interposer = value.empty() || settings::is_off(value) ? nullptr : find_interposer();
  if (interposer == nullptr || value != trim(environment_variable(name_of(Setting::trace)))) return std::nullopt;
  return interposer->sink->needs();
}

}  // namespace

bool is_on() {
  const std::optional<Needs> joined = needs_of_interposer(settings::get(Setting::trace));
  const std::lock_guard lock(dispatcher().mutex);
  dispatcher().configure_from_environment(joined);
  return maybe_on;
}

bool has_been_used() { return current_needs.load().is_known; }

void apply_timing_setting() {
  const std::lock_guard lock(dispatcher().mutex);
  dispatcher().publish_flags();
}

Sink* sink_for_crash_report() { return interposers_sink != nullptr ? interposers_sink : current_sink; }

void configure(std::string_view value) {
  const std::optional<Needs> joined = needs_of_interposer(trim(value));
  const std::lock_guard lock(dispatcher().mutex);
  dispatcher().configure(trim(value), Process::in_new_run, joined);
}

void take_over_finishing() { is_finishing_taken_over = true; }

void finish() {
  Sink* sink = sink_for_crash_report();
  if (sink == nullptr) return;
  report_own_active_call(*sink, "exit");  // a driver may call exit()
  if (current_sink != nullptr) configure("");
}

void set_listener(std::function<void(const Event&)> listener) {
  const std::lock_guard lock(dispatcher().mutex);
  dispatcher().listener = listener ? std::make_shared<Listener::element_type>(std::move(listener)) : nullptr;
  dispatcher().publish_flags();
}

[[gnu::hot]] uint64_t now() {
  return uint64_t(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

[[gnu::hot]] void emit(const Event& event) noexcept try {
  if (!enabled()) return;
  if (Sink* sink = interposers_sink) sink->on_event(event);
  TraceDispatcher& own = dispatcher();
  std::unique_lock lock(own.mutex);
  if (Sink* sink = own.sink()) sink->on_event(event);
  const Listener listener = own.listener;
  lock.unlock();
  if (listener) (*listener)(event);
} catch (...) {
  // The traced call has been made, and its caller must get the result even if there is no memory for the event.
}

void line(const char* source, std::string_view text) {
  if (enabled()) emit({Kind::note, source, text, now()});
}

void warn(std::string_view text) {
  line("gpushim", text);
  if (!needs().notes_on_stderr) console::write(console::Stream::errors, format("[gpushim] {}\n", text));
}

void acquired(const char* source, const char* what, uint64_t handle, uint64_t size, const char* creator,
              uint64_t parent) {
  with_sink([&](Sink& sink) { sink.on_acquired({source, what, handle, size, creator, parent}); });
}

void retained(const char* what, uint64_t handle) {
  with_sink([&](Sink& sink) { sink.on_references_changed(what, handle, 1); });
}

void released(const char* what, uint64_t handle) {
  with_sink([&](Sink& sink) { sink.on_references_changed(what, handle, -1); });
}

void retired(const char* what, uint64_t handle) {
  with_sink([&](Sink& sink) { sink.on_retired(what, handle); });
}

// Names are never erased, because the release of a kernel cannot always be seen. Drivers reuse their addresses, so the
// map stays small.
void name_kernel(uint64_t handle, std::string_view name) {
  const std::lock_guard lock(dispatcher().mutex);
  dispatcher().kernel_names[handle] = name;
}

std::string kernel_name(uint64_t handle) {
  const std::lock_guard lock(dispatcher().mutex);
  const auto found = dispatcher().kernel_names.find(handle);
  return found != dispatcher().kernel_names.end() ? found->second : "";
}

}  // namespace shim::trace
