// Copies, fills, events, waits and captures on a CUDA stream.
#include "backends/cuda/queue.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>

namespace shim::cuda {
namespace {

using backend::DeviceAddress;

// `query` is cuEventQuery or cuStreamQuery.
template <class Query, class Handle>
bool is_done(const Context& context, const Query& query, Handle handle) {
  const CUresult status = query(handle);
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY) throw error_of(context.cu, status, query.symbol());
  return status == CUDA_SUCCESS;
}

class Event final : public backend::Event {
 public:
  Event(const Context& context, bool timed) : context_(context), cu_(context.cu) {
    // With CU_EVENT_BLOCKING_SYNC, cuEventSynchronize sleeps and does not spin.
    // An untimed event is meant for polling, and does without that.
    context_.call(cu_.cuEventCreate, &event, unsigned(timed ? CU_EVENT_BLOCKING_SYNC : CU_EVENT_DISABLE_TIMING));
    handle = reinterpret_cast<uint64_t>(event);
  }
  ~Event() override { context_.destroy(cu_.cuEventDestroy, event); }

  bool wait(uint64_t nanoseconds) override {
    const ScopedContext scope(context_);
    // With no time limit, poll only briefly, and leave the rest of the wait to the driver.
    const bool forever = nanoseconds == backend::kForever;
    const uint64_t poll_time = forever ? backend::kSpinNanoseconds : nanoseconds;
    const bool done = backend::poll([&] { return is_done(context_, cu_.cuEventQuery, event); }, poll_time, true);
    if (!done && !forever) return false;
    // This is called for a completed event too, because it is what flushes a kernel's printf.
    context_.call(cu_.cuEventSynchronize, event);
    return true;
  }

  void synchronize() override {
    const ScopedContext scope(context_);
    context_.call(cu_.cuEventSynchronize, event);
  }

  double seconds_since(const backend::Event& start) override {
    const ScopedContext scope(context_);
    float milliseconds = 0;
    context_.call(cu_.cuEventElapsedTime, &milliseconds, static_cast<const Event&>(start).event, event);
    return milliseconds / 1e3;
  }

  CUevent event = nullptr;

 private:
  const Context& context_;
  const Driver& cu_;
};

class Queue final : public backend::Queue {
 public:
  Queue(const Context& context, CUstream stream, bool owned, bool timed)
      : context_(context), cu_(context.cu), stream_(stream), owned_(owned), timed_(timed) {
    handle = reinterpret_cast<uint64_t>(stream);
  }
  ~Queue() override {
    if (owned_) context_.destroy(cu_.cuStreamDestroy, stream_);
  }

  // Blocking copies use the Async functions too. The others run on the legacy stream, which is not ordered with ours.
  void write(DeviceAddress to, const void* from, uint64_t size, bool wait) override {
    const ScopedContext scope(context_);
    context_.call(cu_.cuMemcpyHtoDAsync, address_of(to), from, size, stream_);
    if (wait) context_.call(cu_.cuStreamSynchronize, stream_);
  }

  void read(void* to, DeviceAddress from, uint64_t size, bool wait) override {
    const ScopedContext scope(context_);
    context_.call(cu_.cuMemcpyDtoHAsync, to, address_of(from), size, stream_);
    if (wait) context_.call(cu_.cuStreamSynchronize, stream_);
  }

  void copy(DeviceAddress to, DeviceAddress from, uint64_t size) override {
    const ScopedContext scope(context_);
    context_.call(cu_.cuMemcpyDtoDAsync, address_of(to), address_of(from), size, stream_);
  }

  void copy_region(const backend::RegionCopy& region, bool wait) override {
    const ScopedContext scope(context_);
    const std::optional<CopyNode> node = copy_node_of(region);
    if (!node || !cu_.cuMemcpy3DAsync) return backend::Queue::copy_region(region, wait);
    context_.call(cu_.cuMemcpy3DAsync, &*node, stream_);
    if (wait) context_.call(cu_.cuStreamSynchronize, stream_);
  }

  bool fill(DeviceAddress to, uint64_t size, std::span<const std::byte> pattern) override {
    return try_memset<uint8_t>(cu_.cuMemsetD8Async, to, size, pattern) ||
           try_memset<uint16_t>(cu_.cuMemsetD16Async, to, size, pattern) ||
           try_memset<uint32_t>(cu_.cuMemsetD32Async, to, size, pattern);
  }

  std::unique_ptr<backend::Event> record() override {
    const ScopedContext scope(context_);
    auto event = std::make_unique<Event>(context_, timed_);
    context_.call(cu_.cuEventRecord, event->event, stream_);
    return event;
  }

  void after(const backend::Event& event) override {
    const ScopedContext scope(context_);
    context_.call(cu_.cuStreamWaitEvent, stream_, static_cast<const Event&>(event).event, 0U);
  }

  // cuStreamSynchronize would spin for the whole wait. Only the context's flags could stop that, and other libraries
  // share them. So this polls for a short time, and then sleeps on an event.
  void finish() override {
    if (finishes_quickly()) return;
    const ScopedContext scope(context_);
    const auto is_idle = [&] { return is_done(context_, cu_.cuStreamQuery, stream_); };
    if (!backend::poll(is_idle, backend::kSpinNanoseconds, true)) {
      record()->wait(backend::kForever);
    } else if (context_.may_print) {
      context_.call(cu_.cuStreamSynchronize, stream_);  // a query does not flush printf
    }
  }

  void synchronize() override {
    const ScopedContext scope(context_);
    context_.call(cu_.cuStreamSynchronize, stream_);
  }

  // On an error it returns false. The usual wait then meets the error, and reports it.
  bool finishes_quickly() override {
    if (!has_own_context(*this) || context_.may_print || !context_.launches_from_any_context) return false;
    const RelaxedCaptureMode relaxed(cu_);
    CUresult status = CUDA_SUCCESS;
    const auto has_answer = [&] {
      status = cu_.cuStreamQuery(stream_);
      return status != CUDA_ERROR_NOT_READY;
    };
    backend::poll(has_answer, backend::kQuickWaitNanoseconds, true);
    return status == CUDA_SUCCESS;
  }

  bool is_capturing() override {
    if (!cu_.cuStreamIsCapturing) return false;
    std::optional<CurrentContext> scope;
    if (!has_own_context(*this) || !context_.launches_from_any_context) scope.emplace(context_);
    int capture = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult status = cu_.cuStreamIsCapturing(stream_, &capture);
    if (status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
    if (status != CUDA_SUCCESS) throw error_of(cu_, status, "cuStreamIsCapturing");
    return capture != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  // A user object is CUDA's way for a graph, and each executable graph that is made from it, to own something.
  void attach_to_capture(std::shared_ptr<void> owned) override {
    const ScopedContext scope(context_);
    int capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph graph = nullptr;
    context_.call(cu_.cuStreamGetCaptureInfo, stream_, &capture, nullptr, &graph, nullptr, nullptr);
    if (capture != CU_STREAM_CAPTURE_STATUS_ACTIVE) {
      fail(Status::driver_error, "an earlier error has invalidated the stream's capture: end the capture");
    }

    auto reference = std::make_unique<std::shared_ptr<void>>(std::move(owned));
    const CUhostFn destroy = [](void* given) { delete static_cast<std::shared_ptr<void>*>(given); };
    CUuserObject object = nullptr;
    context_.call(cu_.cuUserObjectCreate, &object, reference.get(), destroy, 1U,
                  unsigned{CU_USER_OBJECT_NO_DESTRUCTOR_SYNC});
    std::ignore = reference.release();  // the user object has it now
    try {
      context_.call(cu_.cuGraphRetainUserObject, graph, object, 1U, unsigned{CU_GRAPH_USER_OBJECT_MOVE});
    } catch (const Error&) {
      cu_.cuUserObjectRelease(object, 1);
      throw;
    }
  }

 private:
  // Fills with one of the cuMemsetD functions. False if its element does not fit the pattern or the address.
  template <class Element, class Function>
  bool try_memset(const Function& function, DeviceAddress to, uint64_t size, std::span<const std::byte> pattern) {
    if (!function || pattern.size() != sizeof(Element) || address_of(to) % sizeof(Element) != 0) return false;
    Element value;
    std::memcpy(&value, pattern.data(), sizeof value);
    const ScopedContext scope(context_);
    context_.call(function, address_of(to), value, size / sizeof value, stream_);
    return true;
  }

  const Context& context_;
  const Driver& cu_;
  CUstream stream_;
  bool owned_;  // false for a wrapped stream
  bool timed_;
};

}  // namespace

std::optional<CopyNode> copy_node_of(const backend::RegionCopy& region) {
  // CU_DEVICE_ATTRIBUTE_MAX_PITCH on every device. Memory holds few rows that are further apart.
  constexpr uint64_t kMaxPitch = INT32_MAX;
  if (region.row_count() == 1 || std::max(region.to.row_pitch, region.from.row_pitch) > kMaxPitch) return std::nullopt;
  const auto end_of = [](const backend::RegionEnd& end) {
    const bool is_host = end.memory == nullptr;
    return CopyNode::End{.MemoryType = is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                         .Host = is_host ? reinterpret_cast<void*>(end.offset) : nullptr,
                         .Device = is_host ? 0 : address_of({end.memory, end.offset}),
                         .Pitch = end.row_pitch,
                         .Height = end.slice_pitch / end.row_pitch};
  };
  return CopyNode{end_of(region.from), end_of(region.to), region.size[0], region.size[1], region.size[2]};
}

std::unique_ptr<backend::Queue> new_queue(const Context& context, bool timed, unsigned flags) {
  const ScopedContext scope(context);
  CUstream stream = nullptr;
  context.call(context.cu.cuStreamCreate, &stream, flags);
  try {
    return std::make_unique<Queue>(context, stream, true, timed);
  } catch (const std::bad_alloc&) {
    context.destroy(context.cu.cuStreamDestroy, stream);
    throw;
  }
}

std::unique_ptr<backend::Queue> wrap_queue(const Context& context, CUstream stream) {
  if (reinterpret_cast<uint64_t>(stream) == kPerThreadStream) {
    fail(Status::unsupported, "CU_STREAM_PER_THREAD is a different stream on each thread, so it cannot be a queue");
  }
  return borrow_stream(context, stream, true);
}

std::unique_ptr<backend::Queue> borrow_stream(const Context& context, CUstream stream, bool timed) {
  auto queue = std::make_unique<Queue>(context, stream, false, timed);
  CUcontext owner = context.get();
  if (has_own_context(*queue) && context.cu.cuStreamGetCtx) context.call(context.cu.cuStreamGetCtx, stream, &owner);
  if (owner != context.get())
    fail(Status::invalid_argument, "the stream does not belong to this device's primary context");
  return queue;
}

}  // namespace shim::cuda
