// Sends events to the sink that GPUSHIM_TRACE names, and to the application's listener.
#include "support/trace/dispatcher.hpp"

#include <chrono>
#include <mutex>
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
std::atomic<bool> is_configured{false}, is_finishing_taken_over{false};
std::atomic<bool> device_times_are_wanted{false}, arguments_are_wanted{false}, context_queries_are_wanted{false};
std::atomic<bool> timing_is_off{false}, notes_are_on_stderr{false};
std::atomic<Sink*> current_sink{nullptr};
// Set instead of a sink of our own. It has a lock of its own, and fork() takes the two in no fixed order. So it is
// never called with ours held.
std::atomic<Sink*> interposers_sink{nullptr};

void report_crash(const char* cause, bool is_fatal) {
  Sink* sink = sink_for_crash_report();
  if (sink == nullptr) return;
  if (report_own_active_call(*sink, cause)) return;
  // A JVM takes many faults on purpose and recovers, so a fault outside a driver call is reported only if it is fatal.
  if (!is_fatal) return;
  report_all_active_calls(*sink, "another thread crashed");
  sink->on_crash("");  // writes the buffered events even if no thread was in a driver
}

void flush_sink();

void collect_and_finish() {
  collect_work();
  configure("");
}

// Hold `mutex` to use any other member.
class TraceDispatcher {
 public:
  void configure(std::string_view value, Process (*describe_process)()) {
    const bool is_off = value.empty() || settings::is_off(value);
    const Interposer* interposer = is_off ? nullptr : find_interposer();
    const bool joins_interposer = interposer != nullptr && value == trim(environment_variable(name_of(Setting::trace)));
    // When the same file is opened again, the old trace must end first. Its events would otherwise go into the new one.
    if (value == destination_.value()) start({});
    start(is_off || joins_interposer ? Destination() : Destination(value, describe_process()));
    interposers_sink = joins_interposer ? interposer->sink : nullptr;
    apply_timing_setting();
    is_configured = true;
    if (!is_off && !has_crash_handler_) {
      has_crash_handler_ = true;
      install_crash_handler(report_crash);
    }
    publish_flags();
  }

  void configure_from_environment() try {
    const std::string& value = settings::get(Setting::trace);
    if (!value.empty()) settings::check_switch(Setting::trace_timing, settings::get(Setting::trace_timing));
    configure(value, Process::in_inherited_run);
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
    maybe_on = sink_ || listener || interposers_sink != nullptr || !is_configured;
    device_times_are_wanted = listener || (sink_ && sink_->wants_device_times());
    arguments_are_wanted = listener || (sink_ && sink_->wants_arguments());
    context_queries_are_wanted = listener || (sink_ && sink_->wants_context_queries());
    notes_are_on_stderr = sink_ && sink_->shows_notes_on_stderr();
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
    if (sink_ && (sink_->holds_events() || is_finishing_taken_over))
      watch_for_termination({flush_sink, collect_and_finish});
  }

  Destination destination_;
  std::unique_ptr<Sink> sink_;
  ForkMark sink_owner_;
  bool has_crash_handler_ = false;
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

// Whether our own sink or listener wants something, as `flag` says, or else the interposer's sink.
bool is_wanted(const std::atomic<bool>& flag, bool (Sink::*wants)() const) {
  if (!enabled()) return false;
  const Sink* sink = interposers_sink;
  return flag || (sink != nullptr && (sink->*wants)());
}

}  // namespace

bool is_on() {
  if (!is_configured.load(std::memory_order_acquire)) {
    const std::lock_guard lock(dispatcher().mutex);
    if (!is_configured) dispatcher().configure_from_environment();
  }
  return maybe_on;
}

bool has_been_used() { return is_configured; }

bool is_timing_device_work() { return is_wanted(device_times_are_wanted, &Sink::wants_device_times) && !timing_is_off; }

void apply_timing_setting() { timing_is_off = settings::is_off(settings::get(Setting::trace_timing)); }

bool wants_context_queries() { return is_wanted(context_queries_are_wanted, &Sink::wants_context_queries); }

bool wants_arguments() { return is_wanted(arguments_are_wanted, &Sink::wants_arguments); }

bool are_notes_on_stderr() { return is_wanted(notes_are_on_stderr, &Sink::shows_notes_on_stderr); }

Sink* sink_for_crash_report() { return interposers_sink != nullptr ? interposers_sink : current_sink; }

void configure(std::string_view value) {
  const std::lock_guard lock(dispatcher().mutex);
  dispatcher().configure(trim(value), Process::in_new_run);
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

uint64_t now() {
  return uint64_t(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

void emit(const Event& event) noexcept try {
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
  if (!are_notes_on_stderr()) console::write(console::Stream::errors, format("[gpushim] {}\n", text));
}

void acquired(const char* source, const char* what, uint64_t handle, uint64_t size, const char* creator) {
  with_sink([&](Sink& sink) { sink.on_acquired({source, what, handle, size, creator}); });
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
