// Copies, fills, events and waits on an OpenCL command queue.
#include "backends/opencl/queue.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>

#include "backends/opencl/region_copies.hpp"

namespace shim::opencl {
namespace {

using backend::DeviceAddress;

// For a call that waits for queued work, and so reports that work's faults.
template <class Function, class... Arguments>
void call_blocking(const Function& function, Arguments... arguments) {
  const cl_int status = function(arguments...);
  if (status != CL_SUCCESS) throw error_of(status, function.symbol(), true);
}

// NVIDIA's driver counts in 32 bits: it silently garbles a copy of over 4 GiB, and a fill that reaches past 2 GiB.
constexpr uint64_t kMaxCopyBytes = uint64_t{1} << 30;
constexpr uint64_t kMaxFillEnd = uint64_t{1} << 31;

template <class Step>
void for_each_chunk(uint64_t size, const Step& step) {
  for (uint64_t done = 0; done < size; done += kMaxCopyBytes) step(done, size_t(std::min(size - done, kMaxCopyBytes)));
}

// Whether the driver's own waits can be used for long work. A CPU driver's waits sleep, and polling would take a core
// from its kernels. NVIDIA's waits spin for as long as the work takes.
bool driver_sleeps(const Context& context) { return context.info.type == backend::DeviceType::cpu; }

// For a call that does not wait for queued work. CL_OUT_OF_RESOURCES from it has two meanings. NVIDIA's driver reports
// a kernel's fault that way, from any later call. Intel's means that memory is short, and takes the work at a later
// flush.
template <class Function, class... Arguments>
void call_nonblocking(const Context& context, const Function& function, Arguments... arguments) {
  const cl_int status = function(arguments...);
  if (status == CL_SUCCESS) return;
  const Error error = error_of(status, function.symbol(), context.is_nvidia);
  if (status == CL_OUT_OF_RESOURCES && !context.is_nvidia) throw Error(Status::out_of_memory, error.what(), status);
  throw Error(error);
}

// clFinish flushes too, but its status would not tell a failed flush from failed work. So where the two differ in
// meaning, the flush is a call of its own.
void finish_queue(const Context& context, cl_command_queue queue) {
  if (!context.is_nvidia && !driver_sleeps(context)) call_nonblocking(context, context.cl.clFlush, queue);
  call_blocking(context.cl.clFinish, queue);
}

class Event final : public backend::Event {
 public:
  Event(const Context& context, cl_command_queue queue, bool timed)
      : context_(context), cl_(context.cl), queue_(queue) {
    cl_event made = nullptr;
    stamp_before_enqueue_ = next_stamp();
    if (timed && context.event_times == EventTimes::of_work) {
      // This driver's markers have wrong times, so a tiny fill stands in for one.
      static constexpr cl_uint kZero = 0;
      call_nonblocking(context, require_function(cl_.clEnqueueFillBuffer), queue, context.scratch_buffer(), &kZero,
                       sizeof kZero, size_t{0}, sizeof kZero, 0U, nullptr, &made);
    } else {
      call_nonblocking(context, cl_.clEnqueueMarkerWithWaitList, queue, 0U, nullptr, &made);
    }
    stamp_after_enqueue_ = next_stamp();
    event = make_owned(made, cl_.clReleaseEvent);
    handle = reinterpret_cast<uint64_t>(made);
    // Without a flush, the event might never complete for a poll, or for another queue that waits on it.
    call_nonblocking(context, cl_.clFlush, queue);
  }

  bool wait(uint64_t nanoseconds) override {
    const bool sleeps = driver_sleeps(context_);
    const bool polls = nanoseconds != backend::kForever || !sleeps;
    if (polls && !backend::poll([&] { return is_complete(); }, nanoseconds, !sleeps)) return false;
    // A poll is not a synchronisation point in OpenCL. The work's writes are sure to be visible only after this.
    synchronize();
    return true;
  }

  void synchronize() override {
    cl_event marker = event.get();
    call_blocking(cl_.clWaitForEvents, 1U, &marker);
  }

  double seconds_since(const backend::Event& other) override {
    const auto& start = static_cast<const Event&>(other);
    const auto nanoseconds = int64_t(end_time() - start.end_time());
    const bool contradicts_order = (nanoseconds < 0 && follows(start)) || (nanoseconds > 0 && start.follows(*this));
    if (contradicts_order) {
      fail(Status::driver_error, "the driver's times for the two events are out of order, by {} ns",
           std::abs(nanoseconds));
    }
    return double(nanoseconds) / 1e9;
  }

  Owned<cl_event> event;

 private:
  bool is_complete() const {
    cl_int state = CL_QUEUED;
    call_nonblocking(context_, cl_.clGetEventInfo, event.get(), cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS},
                     sizeof state, &state, nullptr);
    if (state < 0) throw error_of(state, "queued work", true);
    return state == CL_COMPLETE;
  }

  // A counter for the whole process. Threads may record at once, so an event's place in its queue is known only to lie
  // between the stamps taken before and after its enqueue.
  static uint64_t next_stamp() {
    static std::atomic<uint64_t> last{0};
    return ++last;
  }

  // Whether this event is certain to be later than the other, in the same queue.
  bool follows(const Event& other) const {
    return queue_ == other.queue_ && stamp_before_enqueue_ > other.stamp_after_enqueue_;
  }

  cl_ulong end_time() const {
    if (context_.event_times == EventTimes::none) {
      fail(Status::unsupported,
           "this driver cannot time events correctly: wait for the queue, and use the host's clock");
    }
    cl_ulong time = 0;
    const cl_int status = require_function(cl_.clGetEventProfilingInfo)(event.get(), CL_PROFILING_COMMAND_END,
                                                                        sizeof time, &time, nullptr);
    if (status == CL_PROFILING_INFO_NOT_AVAILABLE) {
      fail(Status::unsupported, "the event has no time: a wrapped queue must have CL_QUEUE_PROFILING_ENABLE");
    }
    if (status != CL_SUCCESS) throw error_of(status, "clGetEventProfilingInfo");
    if (time == 0) fail(Status::unsupported, "the driver gave the event no time");
    return time;
  }

  const Context& context_;
  const Platform& cl_;
  cl_command_queue queue_;  // only for comparing, since the queue may have been released
  uint64_t stamp_before_enqueue_ = 0;
  uint64_t stamp_after_enqueue_ = 0;
};

class Queue final : public PredictingQueue {
 public:
  Queue(const Context& context, Owned<cl_command_queue> queue, bool timed)
      : context_(context), cl_(context.cl), owner_(std::move(queue)), queue_(owner_.get()), timed_(timed) {
    handle = reinterpret_cast<uint64_t>(queue_);
  }

  void write(DeviceAddress to, const void* from, uint64_t size, bool wait) override {
    for_each_chunk(size, [&](uint64_t done, size_t chunk_size) {
      call(cl_.clEnqueueWriteBuffer, queue_, mem_of(to.memory), cl_bool(wait), to.offset + done, chunk_size,
           static_cast<const char*>(from) + done, 0U, nullptr, nullptr);
    });
    if (wait) {
      // A blocking write promises only that the host memory can be reused, and not that the data has arrived.
      finish_queue(context_, queue_);
    } else {
      predictor.add_work(CL_COMMAND_WRITE_BUFFER, size);
    }
  }

  void read(void* to, DeviceAddress from, uint64_t size, bool wait) override {
    for_each_chunk(size, [&](uint64_t done, size_t chunk_size) {
      call(cl_.clEnqueueReadBuffer, queue_, mem_of(from.memory), cl_bool(wait), from.offset + done, chunk_size,
           static_cast<char*>(to) + done, 0U, nullptr, nullptr);
    });
    if (!wait) predictor.add_work(CL_COMMAND_READ_BUFFER, size);
  }

  void copy(DeviceAddress to, DeviceAddress from, uint64_t size) override {
    for_each_chunk(size, [&](uint64_t done, size_t chunk_size) {
      call(cl_.clEnqueueCopyBuffer, queue_, mem_of(from.memory), mem_of(to.memory), from.offset + done,
           to.offset + done, chunk_size, 0U, nullptr, nullptr);
    });
    predictor.add_work(CL_COMMAND_COPY_BUFFER, size);
  }

  void copy_region(const backend::RegionCopy& region, bool wait) override {
    const bool is_queued = try_enqueue_region(context_, queue_, region, wait);
    if (!is_queued) return backend::Queue::copy_region(region, wait);
    if (wait) return finish_queue(context_, queue_);
    predictor.add_work(CL_COMMAND_COPY_BUFFER_RECT, region.size[0] * region.row_count());
  }

  void* map(DeviceAddress start, uint64_t size, bool is_written) override {
    if (!context_.info.unified_memory) return nullptr;
    const cl_map_flags flags = CL_MAP_READ | (is_written ? CL_MAP_WRITE : 0);
    return create(cl_.clEnqueueMapBuffer, queue_, mem_of(start.memory), cl_bool{CL_TRUE}, flags, start.offset, size, 0U,
                  nullptr, nullptr);
  }

  void unmap(const backend::Memory& memory, void* host) override {
    call(cl_.clEnqueueUnmapMemObject, queue_, mem_of(&memory), host, 0U, nullptr, nullptr);
    finish_queue(context_, queue_);
  }

  bool fill(DeviceAddress to, uint64_t size, std::span<const std::byte> pattern) override {
    if (!cl_.clEnqueueFillBuffer || !std::has_single_bit(pattern.size()) || to.offset % pattern.size() != 0 ||
        to.offset + size >= kMaxFillEnd) {
      return false;
    }
    call(cl_.clEnqueueFillBuffer, queue_, mem_of(to.memory), pattern.data(), pattern.size(), to.offset, size, 0U,
         nullptr, nullptr);
    predictor.add_work(CL_COMMAND_FILL_BUFFER, size);
    return true;
  }

  std::unique_ptr<backend::Event> record() override { return std::make_unique<Event>(context_, queue_, timed_); }

  void after(const backend::Event& event) override {
    cl_event marker = static_cast<const Event&>(event).event.get();
    call(cl_.clEnqueueBarrierWithWaitList, queue_, 1U, &marker, nullptr);
    // Another queue's work may take any time. With the clock as its size, this never matches an earlier wait.
    predictor.add_work(CL_COMMAND_BARRIER, trace::now());
  }

  void finish() override {
    if (driver_sleeps(context_)) {
      finish_queue(context_, queue_);
      return;
    }
    const auto spin = [&] { finish_queue(context_, queue_); };
    const auto sleep = [&] { Event(context_, queue_, false).wait(backend::kForever); };
    predictor.wait(trace::now, spin, sleep);
  }

  void synchronize() override { finish_queue(context_, queue_); }

  // On NVIDIA's driver a copy takes 10 us longer on a queue with profiling, so blocking copies get one without.
  backend::Queue& for_blocking_copies() override {
    if (driver_sleeps(context_)) return *this;
    const std::lock_guard lock(copy_queue_mutex_);
    if (!copy_queue_) {
      copy_queue_ = new_queue(context_, false);
      trace::kept("queue", copy_queue_->handle);
    }
    return *copy_queue_;
  }

 private:
  const Context& context_;
  const Platform& cl_;
  Owned<cl_command_queue> owner_;
  cl_command_queue queue_;
  const bool timed_;
  std::mutex copy_queue_mutex_;
  std::unique_ptr<backend::Queue> copy_queue_;
};

}  // namespace

std::unique_ptr<backend::Queue> new_queue(const Context& context, bool timed) {
  const Platform& cl = context.cl;
  cl_command_queue queue = create(cl.clCreateCommandQueue, context.get(), context.device,
                                  cl_command_queue_properties(timed ? CL_QUEUE_PROFILING_ENABLE : 0));
  return std::make_unique<Queue>(context, make_owned(queue, cl.clReleaseCommandQueue), timed);
}

std::unique_ptr<backend::Queue> wrap_queue(const Context& context, cl_command_queue queue) {
  const Platform& cl = context.cl;
  if (queue == nullptr) fail(Status::invalid_argument, "the cl_command_queue is null");
  if (query<cl_context>(cl.clGetCommandQueueInfo, queue, cl_uint{CL_QUEUE_CONTEXT}) != context.get()) {
    fail(Status::invalid_argument,
         "the queue belongs to another context; make it in the one that gpushim_native_get gives");
  }
  const auto properties =
      query<cl_command_queue_properties>(cl.clGetCommandQueueInfo, queue, cl_uint{CL_QUEUE_PROPERTIES});
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    fail(Status::invalid_argument, "the queue runs out of order, and gpushim's queues are in order");
  }
  call(cl.clRetainCommandQueue, queue);
  return std::make_unique<Queue>(context, make_owned(queue, cl.clReleaseCommandQueue), true);
}

}  // namespace shim::opencl
