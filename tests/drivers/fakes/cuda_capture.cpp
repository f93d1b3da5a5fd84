// The fake libcuda's stream capture, always in the global mode. What ruins a capture is as on driver 580.
#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "cuda_graphs.hpp"

namespace fake::cuda {

struct Capture {
  Graph* graph;
  bool is_invalidated = false;
};

namespace {

constexpr int kGlobalMode = 0, kRelaxedMode = 2;
constexpr int kNotCapturing = 0, kActive = 1, kInvalidated = 2;

thread_local int thread_mode = kGlobalMode;

std::set<Stream*>& captured_streams() {
  static auto& streams = *new std::set<Stream*>;
  return streams;
}

bool is_blocking_stream_captured() {
  return std::any_of(captured_streams().begin(), captured_streams().end(),
                     [](const Stream* stream) { return stream->is_blocking; });
}

Status read_status(const Stream* handle, int* status) {
  if (is_special(handle) && is_blocking_stream_captured()) return kCaptureImplicit;
  *status = kNotCapturing;
  if (is_captured(handle)) *status = handle->capture->is_invalidated ? kInvalidated : kActive;
  return kSuccess;
}

}  // namespace

bool is_captured(const Stream* handle) { return !is_special(handle) && handle->capture != nullptr; }

Status check_unsafe_call(std::string_view function) {
  constexpr std::array<std::string_view, 10> kUnsafe{
      "cuMemAlloc",          "cuMemFree",           "cuMemHostAlloc", "cuMemHostRegister",  "cuStreamQuery",
      "cuMemHostUnregister", "cuStreamSynchronize", "cuEventQuery",   "cuEventSynchronize", "cuGraphInstantiate"};
  if (thread_mode == kRelaxedMode || captured_streams().empty()) return kSuccess;
  if (std::none_of(kUnsafe.begin(), kUnsafe.end(), [&](std::string_view name) { return function.starts_with(name); }))
    return kSuccess;
  for (const Stream* stream : captured_streams()) stream->capture->is_invalidated = true;
  return kCaptureUnsupported;
}

Status check_use(Stream* handle) {
  if (is_captured(handle) && handle->capture->is_invalidated) return kCaptureInvalidated;
  if (!is_special(handle) || !is_blocking_stream_captured()) return kSuccess;
  for (const Stream* stream : captured_streams()) stream->capture->is_invalidated |= stream->is_blocking;
  return kCaptureImplicit;
}

Status check_uncapturable(Stream* handle) {
  if (!is_captured(handle)) return check_use(handle);
  handle->capture->is_invalidated = true;
  return kCaptureUnsupported;
}

bool try_capture(Stream* handle, const Work& work) {
  if (!is_captured(handle)) return false;
  auto& nodes = handle->capture->graph->nodes;
  nodes.push_back({nodes.size(), false, work});
  return true;
}

FAKE_EXPORT int cuThreadExchangeStreamCaptureMode(int* mode) {
  const auto lock = enter(__func__);  // it is never made to fail, since it touches only the thread's own state
  std::swap(*mode, thread_mode);
  return kSuccess;
}

FAKE_EXPORT int cuStreamBeginCapture_v2(Stream* stream, int mode) {
  return call(__func__, Requires::context, [&] {
    if (mode != kGlobalMode || is_special(stream) || is_captured(stream)) return kInvalidValue;
    stream->capture = new Capture{new Graph{current()}};
    captured_streams().insert(stream);
    return kSuccess;
  });
}

FAKE_EXPORT int cuStreamEndCapture(Stream* stream, Graph** graph) {
  return call(__func__, Requires::context, [&] {
    const std::unique_ptr<Capture> capture(std::exchange(checked(stream).capture, nullptr));
    captured_streams().erase(stream);
    std::unique_ptr<Graph> captured(capture->graph);
    *graph = capture->is_invalidated ? nullptr : captured.release();
    return capture->is_invalidated ? kCaptureInvalidated : kSuccess;
  });
}

FAKE_EXPORT int cuStreamIsCapturing(Stream* stream, int* status) {
  return call_in_stream_context(stream, __func__, [&] { return read_status(stream, status); });
}

FAKE_EXPORT int cuStreamGetCaptureInfo_v2(Stream* stream, int* status, uint64_t* /*id*/, Graph** graph,
                                          void* /*dependencies*/, size_t* /*count*/) {
  return call(__func__, Requires::context, [&] {
    if (is_captured(stream)) *graph = stream->capture->graph;
    return read_status(stream, status);
  });
}

// The destructor runs under the fake's lock, so one that calls the driver hangs.
FAKE_EXPORT int cuUserObjectCreate(std::shared_ptr<void>** object, void* user, void (*destroy)(void*), unsigned count,
                                   unsigned flags) {
  return call(__func__, Requires::init, [&] {
    if (count != 1 || flags != 1) return kInvalidValue;
    *object = new std::shared_ptr<void>(user, destroy);
    return kSuccess;
  });
}

FAKE_EXPORT int cuUserObjectRelease(std::shared_ptr<void>* object, unsigned /*count*/) {
  return call(__func__, Requires::init, [&] {
    delete object;
    return kSuccess;
  });
}

FAKE_EXPORT int cuGraphRetainUserObject(Graph* graph, std::shared_ptr<void>* object, unsigned count, unsigned flags) {
  return call(__func__, Requires::context, [&] {
    constexpr unsigned kMove = 1;
    if (count != 1 || flags != kMove) return kInvalidValue;
    checked(graph).user_objects.push_back(*object);
    delete object;
    return kSuccess;
  });
}

}  // namespace fake::cuda
