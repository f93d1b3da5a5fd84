// The trace of gpushim's own calls, the application's callback, and named ranges.
#include <memory>

#include "api/boundary.hpp"

using namespace shim;
using namespace shim::api;

namespace {

static_assert(int(trace::Kind::call) == GPUSHIM_TRACE_CALL && int(trace::Kind::note) == GPUSHIM_TRACE_NOTE &&
              int(trace::Kind::range) == GPUSHIM_TRACE_RANGE && int(trace::Kind::work) == GPUSHIM_TRACE_WORK);

constexpr size_t kMaxRangeDepth = 1024;

struct OpenRange {
  std::string name;
  uint64_t start;
  OpenRange* outer;
  size_t depth;
};

// Kept while tracing is off too, so that it can be switched on within a range. It has no destructor, since a static's
// destructor may end a range, and that runs after those of the thread's variables.
thread_local OpenRange* innermost = nullptr;

// gpushim polls while it waits, and compiles some code itself, so the driver's calls do not show all of that time.
trace::Activity activity_of_call(std::string_view function) {
  if (function.ends_with("_wait") || function == "gpushim_buffer_read") return trace::Activity::waiting;
  const bool builds = function == "gpushim_program_build" || function == "gpushim_program_load_file";
  return builds ? trace::Activity::compiling : trace::Activity::other;
}

}  // namespace

void shim::api::trace_call(const char* function, uint64_t start, gpushim_status status) noexcept try {
  const uint64_t duration = trace::now() - start;
  if (!trace::enabled()) return;
  const std::string arguments = status != GPUSHIM_OK ? "error=" + string_literal(gpushim_last_error()) : "";
  const char* result = name_of(Status(status));
  const bool has_failed = status != GPUSHIM_OK && Status(status) != Status::timeout;
  trace::emit({.kind = trace::Kind::call,
               .source = "gpushim",
               .name = function,
               .start = start,
               .duration = duration,
               .arguments = arguments,
               .result = result,
               .failure = has_failed ? result : "",
               .activity = activity_of_call(function)});
} catch (const std::exception&) {
  // The caller must get the status even if there is no memory for the event.
}

// These calls are not traced themselves, since such an event would lie partly inside the range and partly outside.

gpushim_status gpushim_trace_listen(gpushim_trace_listener listener, void* user) {
  return untraced([&] {
    trace::collect_work();
    if (listener == nullptr) return trace::set_listener(nullptr);
    trace::set_listener([listener, user](const trace::Event& event) {
      const std::string name(event.name), kernel(event.kernel), line = trace::text_of(event);
      const gpushim_trace_event given{sizeof given, uint32_t(event.kind), event.source, name.c_str(),   kernel.c_str(),
                                      line.c_str(), event.track,          event.start,  event.duration, event.bytes};
      listener(user, &given);
    });
  });
}

gpushim_status gpushim_trace_begin(const char* name) {
  return untraced([&] {
    const size_t depth = innermost != nullptr ? innermost->depth : 0;
    if (depth == kMaxRangeDepth)
      fail(Status::limit_exceeded, "this thread has {} ranges open, which is the limit", kMaxRangeDepth);
    trace::enabled();  // opens the trace now, so that it outlasts a static that holds this range
    innermost = new OpenRange{required(name, "name"), trace::now(), innermost, depth + 1};
  });
}

gpushim_status gpushim_trace_end() {
  return untraced([&] {
    if (innermost == nullptr) fail(Status::invalid_argument, "this thread has no range to end");
    const std::unique_ptr<const OpenRange> range(innermost);
    innermost = range->outer;
    trace::emit({trace::Kind::range, "gpushim", range->name, range->start, trace::now() - range->start});
  });
}
