// The interface of tracing: the switch, the events, and the counts of driver objects for the summary.
//
// An event goes from emit() to the dispatcher (dispatcher.cpp), which passes it to the application's listener and to
// one sink (sink.hpp). The sink writes it as a line, as JSON, or into the totals of the summary.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace shim::trace {

// True until GPUSHIM_TRACE is first read, and after that only while tracing. With tracing off, a call costs one load.
inline std::atomic<bool> maybe_on{true};

// What the trace needs beyond the names and times of calls. Each of these costs time.
struct alignas(8) Needs {
  bool is_known = false;  // GPUSHIM_TRACE has been read
  bool device_times = false;
  // The text of a call's arguments. The summary does without, and formatting is half of a call's cost.
  bool arguments = false;
  // What only lines show: the values of a kernel's arguments, and the calls that ask which CUDA context is current.
  // PyTorch makes a dozen of those for each launch, which would bury a timeline.
  bool details = false;
  bool notes_on_stderr = false;
};
inline std::atomic<Needs> current_needs{Needs{}};

// The slow path of enabled(), which reads GPUSHIM_TRACE.
bool is_on();

inline bool enabled() {
  return maybe_on.load(std::memory_order_relaxed) &&
         (current_needs.load(std::memory_order_acquire).is_known || is_on());
}

inline Needs needs() { return enabled() ? current_needs.load(std::memory_order_relaxed) : Needs(); }

// Call this after GPUSHIM_TRACE_TIMING has changed.
void apply_timing_setting();

// A profiler, such as CUPTI, reports all of a source's device work in this process. While one does, nothing else may
// time that work, or it would count twice. At most one source has a profiler, and null means none.
void set_profiled_source(const char* source);
bool is_profiled(std::string_view source);

// Registers a function that emits the device work that has finished but has not been reported yet. It is called on
// any thread, with none of the trace's locks held, and never in a forked child. At exit it runs before the exit
// handlers that were registered before it, so register it after its driver has started.
void add_work_collector(void (*collect)());
// Calls them all, for a trace that is about to end.
void collect_work();

// Finishes the current trace, and starts the one that a value of GPUSHIM_TRACE asks for. If that fails, the current
// trace goes on.
void configure(std::string_view value);

// Ends the trace of a process that is about to die without running its exit handlers, as in _exit(). A signal handler
// or the child of a vfork() may call it. It returns within a few seconds.
void finish_before_death() noexcept;

// Nanoseconds on the system's monotonic clock.
uint64_t now();

// The calling thread's number. Threads are numbered from 1, in the order in which they are first traced.
uint64_t thread_number();

// The values are those of gpushim_trace_event's kind.
enum class Kind : uint32_t {
  call = 1,  // a call of a driver's function, or of gpushim's
  note,      // a line of text, with no duration
  range,     // a span that the application has named
  work,      // a kernel or a copy, as timed on its device
};

// What a call spends its time on, for the summary.
enum class Activity : uint8_t { other, waiting, compiling };

// The kind of host memory that a copy reads or writes.
enum class HostMemory : uint8_t { none, pageable, pinned };

inline const char* name_of(HostMemory memory) { return memory == HostMemory::pinned ? "pinned" : "pageable"; }

struct Event {
  Kind kind;
  const char* source;  // "CUDA", "OpenCL", "host" or "gpushim"
  std::string_view name;
  uint64_t start = 0, duration = 0;  // in nanoseconds
  std::string_view arguments{}, result{}, kernel{};
  uint64_t bytes = 0;
  // The offset in `arguments` at which a line shows the kernel's name. It is 0 if the name is not to be inserted.
  size_t kernel_name_offset = 0;
  // True if is_plain_text() is known to hold for name, arguments, result and kernel.
  bool needs_no_escaping = false;
  // True if the texts of `name` and `kernel` stay at their addresses for good, so that an address identifies each.
  bool has_lasting_names = false;
  uint64_t track = thread_number();  // for device work, the queue's number

  // These are only for a call.
  std::string_view failure{};  // the name of the status, if the call failed
  Activity activity = Activity::other;
  bool is_captured = false;  // the launch was recorded in a graph, so its kernel did not run

  // These are only for device work.
  std::string_view device{};
  std::string_view track_name{};  // such as "stream 7"; if it is empty, the name is "queue" and the track's number
  HostMemory host_memory = HostMemory::none;
  bool is_timed_by_events = false;  // the time is that between two events, which overstates short work
};

// Whether it is a few KiB at most, of ASCII that JSON can hold as it is.
bool is_plain_text(std::string_view text);

// These do nothing unless tracing is on. line() emits a note.
void emit(const Event& event) noexcept;
void line(const char* source, std::string_view text);
// A note that the user must see in every form of trace. It goes to stderr too, once.
void warn(std::string_view text);

// The event as one line, with no line break.
std::string text_of(const Event& event);

// The listener is called with none of the trace's locks held. An empty function removes it.
void set_listener(std::function<void(const Event&)> listener);

// Records that the thread is inside a driver's function, so that a crash report can name the function.
class ScopedDriverCall {
 public:
  ScopedDriverCall(const char* source, const char* function);
  ScopedDriverCall(const ScopedDriverCall&) = delete;
  ScopedDriverCall& operator=(const ScopedDriverCall&) = delete;
  ~ScopedDriverCall();

 private:
  const uint64_t thread_;
  // The call that this one is nested in, as when a driver runs a callback. The function is null if there is none.
  const char *outer_source_, *outer_function_;
};

// The summary counts the references to a driver's objects, to report leaks and the peak of device memory. `what` is a
// string literal such as "buffer", and `size` is the memory that the object takes. `creator` is the function that
// made it, and must outlive the trace. A view, such as a sub-buffer, keeps a `parent` of the same kind alive.
void acquired(const char* source, const char* what, uint64_t handle, uint64_t size, const char* creator,
              uint64_t parent = 0);
void retained(const char* what, uint64_t handle);
void released(const char* what, uint64_t handle);
// gpushim keeps this object until the process ends, so it is not a leak.
inline void kept(const char* what, uint64_t handle) { released(what, handle); }
// The application has released this object, and only queued work holds it. It is not a leak, but its memory is in use.
void retired(const char* what, uint64_t handle);

// Lets the trace of a launch show the kernel's name. kernel_name() gives the last name for that handle, or "".
void name_kernel(uint64_t handle, std::string_view name);
std::string kernel_name(uint64_t handle);

}  // namespace shim::trace
