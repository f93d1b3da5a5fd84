#include "backends/opencl/queue.hpp"

#include <algorithm>
#include <bit>

namespace shim::opencl {
namespace {

using backend::Place;

template <class Function, class... Arguments>
void await(const Function& function, Arguments... arguments) {
  if (const cl_int status = function(arguments...); status != CL_SUCCESS)
    throw error_of(status, function.symbol(), true);
}

// NVIDIA's driver counts in 32 bits: it silently garbles a copy of over 4 GiB, and a fill that reaches past 2 GiB.
constexpr uint64_t kLongestCopy = uint64_t{1} << 30, kFarthestFill = uint64_t{1} << 31;

template <class Step>
void in_pieces(uint64_t size, const Step& step) {
  for (uint64_t at = 0; at < size; at += kLongestCopy) step(at, size_t(std::min(size - at, kLongestCopy)));
}

// A CPU driver's own waits sleep, and spinning would take a core from its kernels. NVIDIA's waits spin without end.
bool driver_sleeps(const Context& context) { return context.info.type == backend::DeviceType::cpu; }

class Event final : public backend::Event {
 public:
  Event(const Context& context, cl_command_queue queue) : context_(context), cl_(context.cl) {
    cl_event marker = nullptr;
    await(cl_.clEnqueueMarkerWithWaitList, queue, 0U, nullptr, &marker);
    event = own(marker, cl_.clReleaseEvent);
    handle = reinterpret_cast<uint64_t>(marker);
    await(cl_.clFlush, queue);  // or it might never happen, for a poll or for another queue
  }

  bool wait(uint64_t nanoseconds) override {
    cl_event marker = event.get();
    const bool sleeps = driver_sleeps(context_);
    if (nanoseconds == backend::kForever && sleeps) {
      await(cl_.clWaitForEvents, 1U, &marker);
      return true;
    }
    return backend::poll([&] { return has_happened(); }, nanoseconds, !sleeps);
  }

  double seconds_since(const backend::Event& start) override {
    return double(int64_t(end_time() - static_cast<const Event&>(start).end_time())) / 1e9;
  }

  Owned<cl_event> event;

 private:
  bool has_happened() const {
    cl_int state = CL_QUEUED;
    await(cl_.clGetEventInfo, event.get(), cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS}, sizeof state, &state,
          nullptr);
    if (state < 0) throw error_of(state, "queued work", true);
    return state == CL_COMPLETE;
  }

  cl_ulong end_time() const {
    cl_ulong time = 0;
    const cl_int status =
        present(cl_.clGetEventProfilingInfo)(event.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
    if (status == CL_PROFILING_INFO_NOT_AVAILABLE) {
      fail(Status::unsupported, "the event has no time: a wrapped queue must have CL_QUEUE_PROFILING_ENABLE");
    }
    if (status != CL_SUCCESS) throw error_of(status, "clGetEventProfilingInfo");
    return time;
  }

  const Context& context_;
  const Platform& cl_;
};

class Queue final : public ForecastQueue {
 public:
  Queue(const Context& context, Owned<cl_command_queue> queue)
      : context_(context), cl_(context.cl), owner_(std::move(queue)), queue_(owner_.get()) {
    handle = reinterpret_cast<uint64_t>(queue_);
  }

  void write(Place to, const void* from, uint64_t size, bool wait) override {
    in_pieces(size, [&](uint64_t at, size_t piece) {
      call(cl_.clEnqueueWriteBuffer, queue_, mem_of(to.memory), cl_bool(wait), to.offset + at, piece,
           static_cast<const char*>(from) + at, 0U, nullptr, nullptr);
    });
    // A blocking write promises only that the host memory is free again.
    wait ? await(cl_.clFinish, queue_) : forecast.note(1, size);
  }

  void read(void* to, Place from, uint64_t size, bool wait) override {
    in_pieces(size, [&](uint64_t at, size_t piece) {
      call(cl_.clEnqueueReadBuffer, queue_, mem_of(from.memory), cl_bool(wait), from.offset + at, piece,
           static_cast<char*>(to) + at, 0U, nullptr, nullptr);
    });
    if (!wait) forecast.note(2, size);
  }

  void copy(Place to, Place from, uint64_t size) override {
    in_pieces(size, [&](uint64_t at, size_t piece) {
      call(cl_.clEnqueueCopyBuffer, queue_, mem_of(from.memory), mem_of(to.memory), from.offset + at, to.offset + at,
           piece, 0U, nullptr, nullptr);
    });
    forecast.note(3, size);
  }

  bool fill(Place to, uint64_t size, std::span<const std::byte> pattern) override {
    if (!cl_.clEnqueueFillBuffer || !std::has_single_bit(pattern.size()) || to.offset % pattern.size() != 0 ||
        to.offset + size >= kFarthestFill) {
      return false;
    }
    call(cl_.clEnqueueFillBuffer, queue_, mem_of(to.memory), pattern.data(), pattern.size(), to.offset, size, 0U,
         nullptr, nullptr);
    forecast.note(4, size);
    return true;
  }

  std::unique_ptr<backend::Event> record() override { return std::make_unique<Event>(context_, queue_); }

  void after(const backend::Event& event) override {
    cl_event marker = static_cast<const Event&>(event).event.get();
    call(cl_.clEnqueueBarrierWithWaitList, queue_, 1U, &marker, nullptr);
    forecast.note(5, trace::now());  // there is no telling how long another queue takes
  }

  void finish() override {
    if (driver_sleeps(context_)) return await(cl_.clFinish, queue_);
    forecast.on_wait([&](bool expect_brief) {
      const uint64_t start = trace::now();
      expect_brief ? await(cl_.clFinish, queue_) : void(Event(context_, queue_).wait(backend::kForever));
      return trace::now() - start < backend::kSpinNanoseconds;
    });
  }

  void finish_briefly() override { await(cl_.clFinish, queue_); }

  // On NVIDIA's driver a copy takes 10 us longer on a queue that can time events.
  backend::Queue& untimed() override {
    if (driver_sleeps(context_)) return *this;
    const std::lock_guard lock(mutex_);
    if (!untimed_) {
      untimed_ = new_queue(context_, false);
      trace::kept("queue", untimed_->handle);
    }
    return *untimed_;
  }

 private:
  const Context& context_;
  const Platform& cl_;
  Owned<cl_command_queue> owner_;
  cl_command_queue queue_;
  std::mutex mutex_;
  std::unique_ptr<backend::Queue> untimed_;
};

}  // namespace

std::unique_ptr<backend::Queue> new_queue(const Context& context, bool timed) {
  const Platform& cl = context.cl;
  cl_command_queue queue = create(cl.clCreateCommandQueue, context.get(), context.device,
                                  cl_command_queue_properties(timed ? CL_QUEUE_PROFILING_ENABLE : 0));
  return std::make_unique<Queue>(context, own(queue, cl.clReleaseCommandQueue));
}

std::unique_ptr<backend::Queue> wrap_queue(const Context& context, cl_command_queue queue) {
  const Platform& cl = context.cl;
  if (queue == nullptr) fail(Status::invalid_argument, "the cl_command_queue is null");
  if (query<cl_context>(cl.clGetCommandQueueInfo, queue, cl_uint{CL_QUEUE_CONTEXT}) != context.get()) {
    fail(Status::invalid_argument, "the queue is of another context; make it in the one that gpushim_native_get gives");
  }
  if ((query<cl_command_queue_properties>(cl.clGetCommandQueueInfo, queue, cl_uint{CL_QUEUE_PROPERTIES}) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    fail(Status::invalid_argument, "the queue runs out of order, and gpushim's queues are in order");
  }
  call(cl.clRetainCommandQueue, queue);
  return std::make_unique<Queue>(context, own(queue, cl.clReleaseCommandQueue));
}

}  // namespace shim::opencl
