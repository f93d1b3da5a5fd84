// The fake libcuda's streams and events. Work runs as it is queued, unless a test holds it.
#include "cuda.hpp"

namespace fake::cuda {

struct Event {
  Context* context;
  bool timed;
  uint64_t sequence = 0;
  bool is_captured = false;
  Counted<kEvent> counted{};
};

namespace {

Stream& stream_of(Stream* handle) {
  if (!is_special(handle)) return checked(handle);
  return state().legacy_streams.try_emplace(current(), current()).first->second;
}

void run_pending() {
  for (State& all = state(); !all.held && !all.pending.empty(); ++all.finished) {
    all.pending.front()();
    all.pending.pop_front();
  }
  state().progress.notify_all();
}

Status poll(uint64_t sequence) { return state().finished >= sequence ? kSuccess : kNotReady; }

Status wait(uint64_t sequence) {
  state().progress.wait(mutex(), [&] { return poll(sequence) == kSuccess; });
  return current()->fault;
}

template <class Object>
int destroy(const char* function, Object* handle) {
  return call(function, Requires::context_to_clean_up, [&] {
    delete &checked(handle);
    return kSuccess;
  });
}

// Each piece of work takes a millisecond.
int elapsed(const char* function, float* milliseconds, Event* start, Event* end) {
  return call(function, Requires::context, [&] {
    if (!checked(start).timed || !checked(end).timed || start->sequence == 0 || end->sequence == 0)
      return kInvalidHandle;
    if (poll(start->sequence) != kSuccess || poll(end->sequence) != kSuccess) return kNotReady;
    *milliseconds = float(end->sequence) - float(start->sequence);
    return kSuccess;
  });
}

}  // namespace

int submit(Stream* stream, std::function<Status()> work) {
  if (const Status refusal = check_use(stream)) return refusal;
  if (try_capture(stream, work)) return kSuccess;
  ++state().issued;
  stream_of(stream).sequence = state().issued;
  state().pending.emplace_back([context = current(), work = std::move(work)] {
    if (context->fault == kSuccess) context->fault = work();
  });
  run_pending();
  return kSuccess;
}

FAKE_EXPORT int cuStreamCreate(Stream** stream, unsigned flags) {
  return call(__func__, Requires::context, [&] {
    *stream = new Stream{current()};
    (*stream)->is_blocking = flags == 0;
    return kSuccess;
  });
}

FAKE_EXPORT int cuStreamDestroy(Stream* stream) { return destroy(__func__, stream); }
FAKE_EXPORT int cuStreamDestroy_v2(Stream* stream) { return destroy(__func__, stream); }

FAKE_EXPORT int cuStreamGetCtx(Stream* stream, Context** context) {
  return call(__func__, Requires::init, [&] {
    *context = !is_special(stream) ? stream->context : current();
    return kSuccess;
  });
}

FAKE_EXPORT int cuStreamQuery(Stream* stream) {
  return call_in_stream_context(stream, __func__, [&] {
    if (const Status refusal = check_uncapturable(stream)) return refusal;
    return poll(stream_of(stream).sequence);
  });
}

FAKE_EXPORT int cuStreamSynchronize(Stream* stream) {
  return call(__func__, Requires::context, [&] {
    if (const Status refusal = check_uncapturable(stream)) return refusal;
    const auto status = Status(env_number("FAKE_CUDA_SYNCHRONIZE", 0));
    return status != kSuccess ? status : wait(stream_of(stream).sequence);
  });
}

FAKE_EXPORT int cuStreamWaitEvent(Stream* stream, Event* event, unsigned /*flags*/) {
  return call(__func__, Requires::context, [&]() -> int {
    if (checked(event).is_captured) abort_on_misuse("the event was recorded in a capture");
    if (is_captured(stream)) return check_uncapturable(stream);
    return submit(stream, [] { return kSuccess; });
  });
}

FAKE_EXPORT int cuEventCreate(Event** event, unsigned flags) {
  constexpr unsigned kDisableTiming = 2;
  return call(__func__, Requires::context, [&] {
    if (const auto status = Status(env_number("FAKE_CUDA_EVENT", 0))) return status;
    *event = new Event{current(), (flags & kDisableTiming) == 0};
    return kSuccess;
  });
}

FAKE_EXPORT int cuEventDestroy(Event* event) { return destroy(__func__, event); }
FAKE_EXPORT int cuEventDestroy_v2(Event* event) { return destroy(__func__, event); }

FAKE_EXPORT int cuEventRecord(Event* event, Stream* stream) {
  return call(__func__, Requires::context, [&] {
    checked(event).sequence = state().issued + 1;
    event->is_captured = is_captured(stream);
    return submit(stream, [] { return kSuccess; });
  });
}

FAKE_EXPORT int cuEventQuery(Event* event) {
  return call(__func__, Requires::context, [&] {
    if (checked(event).is_captured) abort_on_misuse("the event was recorded in a capture");
    return poll(event->sequence);
  });
}

FAKE_EXPORT int cuEventSynchronize(Event* event) {
  return call(__func__, Requires::context, [&] {
    const auto status = Status(env_number("FAKE_CUDA_EVENT_WAIT", 0));
    return status != kSuccess ? status : wait(checked(event).sequence);
  });
}

FAKE_EXPORT int cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  return elapsed(__func__, milliseconds, start, end);
}

FAKE_EXPORT int cuEventElapsedTime_v2(float* milliseconds, Event* start, Event* end) {
  return elapsed(__func__, milliseconds, start, end);
}

// While held, no work runs on any device, and waits block.
FAKE_EXPORT void fake_cuda_hold(bool held) {
  const std::lock_guard lock(mutex());
  state().held = held;
  run_pending();
}

}  // namespace fake::cuda
