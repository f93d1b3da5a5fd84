// Writes the trace as text, one line for each event.
#include "support/text.hpp"
#include "support/trace/sink.hpp"

namespace shim::trace {
namespace {

constexpr size_t kMaxNameLength = 4096;

class LineSink final : public Sink {
 public:
  // The lines of a program that is a single process are not cluttered with its id.
  LineSink(Output output, const Process& process)
      : output_(std::move(output)),
        line_ending_(process.is_first_of_run && !process.rank ? "\n" : format(", {}\n", process.label())) {}

  void on_event(const Event& event) override {
    // Device work arrives here only when a listener has asked for it.
    if (event.kind != Kind::work) output_.write(text_of(event) + line_ending_);
  }
  void on_crash(std::string_view report) override { output_.write(report); }
  Needs needs() const override { return {.arguments = true, .details = true, .notes_on_stderr = output_.is_stderr()}; }
  bool holds_events() const override { return false; }

 private:
  Output output_;
  const std::string line_ending_;
};

// Every event but a note is laid out as a call.
std::string call_line(const Event& event, std::string_view function, std::string_view arguments,
                      std::string_view result) {
  const char* track_kind = event.kind == Kind::work ? "queue" : "thread";
  return format("[{}] {}({}) = {} {:.1f} us, {} {} at {:.6f} s", event.source, function, arguments, result,
                double(event.duration) / 1e3, track_kind, event.track, double(event.start) / 1e9);
}

std::string arguments_with_kernel_name(const Event& event) {
  std::string arguments(event.arguments);
  if (event.kernel_name_offset != 0 && !event.kernel.empty())
    arguments.insert(event.kernel_name_offset, " " + string_literal(event.kernel, kMaxNameLength));
  return arguments;
}

std::string name_argument(const Event& event) { return "name=" + string_literal(event.name, kMaxNameLength); }

}  // namespace

std::string text_of(const Event& event) {
  switch (event.kind) {
    case Kind::call: return call_line(event, event.name, arguments_with_kernel_name(event), event.result);
    case Kind::range: return call_line(event, "range", name_argument(event), "done");
    case Kind::work:
      return call_line(event, "work",
                       format("{}, device={}, bytes={}", name_argument(event), event.device, event.bytes), "done");
    case Kind::note: break;
  }
  return format("[{}] {}", event.source, event.name);
}

Framing line_framing(const Process& process) {
  return {format("[gpushim] trace of the run \"{}\"\n", process.run_id), "", ""};
}

std::unique_ptr<Sink> make_line_sink(Output output, const Process& process) {
  return std::make_unique<LineSink>(std::move(output), process);
}

}  // namespace shim::trace
