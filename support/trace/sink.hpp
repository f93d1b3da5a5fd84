// The interface that each format of the trace implements.
#pragma once

#include <memory>

#include "support/trace/output.hpp"
#include "support/trace/run.hpp"
#include "support/trace/trace.hpp"

namespace shim::trace {

// One of a driver's objects, as it is created. acquired() in trace.hpp explains the members.
struct NewObject {
  const char *source, *what;
  uint64_t handle, size;
  const char* creator;
  uint64_t parent;
};

// The dispatcher's lock is held for every call except on_crash().
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void on_event(const Event& event) = 0;
  // Called now and then, to write any buffered events.
  virtual void flush() {}
  // Called once, when the trace ends.
  virtual void finish() {}
  // Called in place of finish(), on a thread that has not crashed.
  virtual void before_fatal_crash() {}
  // Writes any buffered events, and then the report. It runs in a signal handler, so it must not allocate. `report` is
  // either empty, or one line that ends in a line break and has no quote or backslash.
  virtual void on_crash(std::string_view report) = 0;

  virtual Needs needs() const = 0;
  // Whether something is lost if the process ends without a call of finish().
  virtual bool holds_events() const { return true; }

  // These follow the driver's objects, as trace.hpp describes.
  virtual void on_acquired(const NewObject& /*object*/) {}
  virtual void on_references_changed(const char* /*what*/, uint64_t /*handle*/, int /*change*/) {}
  virtual void on_retired(const char* /*what*/, uint64_t /*handle*/) {}
};

Framing line_framing(const Process& process);
std::unique_ptr<Sink> make_line_sink(Output output, const Process& process);

Framing json_framing(const Process& process);
// Unless `may_buffer` is true, each event is written at once.
std::unique_ptr<Sink> make_json_sink(Output output, const Process& process, bool may_buffer);

// It prints to stderr.
std::unique_ptr<Sink> make_summary_sink(const Process& process);

}  // namespace shim::trace
