// A driver may hold its own locks while it runs a program's callback, which may call us. So no driver is called here
// with our lock held.
#include "loader/forward/opencl/queues.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "loader/forward/call.hpp"
#include "loader/forward/opencl/queries.hpp"
#include "support/once.hpp"
#include "support/text.hpp"

namespace shim::forward::opencl {
namespace {

// Finished commands are looked for when the program waits, and after this many more.
constexpr size_t kCommandsPerCollection = 64;
// A command that never runs holds up those after it on its queue. Beyond this many, commands go untimed.
constexpr size_t kMaxPendingCommands = 1 << 20;

struct TimedDevice {
  std::string name;
  std::optional<int64_t> clock_offset;  // what turns its times into the trace's
};

struct TimedQueue {
  const Target& cl;
  TimedDevice& device;
  const uint64_t number;
  const std::optional<QueueProperties> hidden;
};

// Hold process_mutex<KnownQueues>() to use these two.

// An event outlives its queue, so an entry stays until the driver reuses the handle.
struct KnownQueues {
  static KnownQueues& instance() {
    static auto& queues = *new KnownQueues;
    return queues;
  }

  // Two devices of one model must have different names.
  TimedDevice& device(cl_device_id handle, const std::string& model) {
    const auto [entry, is_new] = devices.try_emplace(handle);
    if (!is_new) return entry->second;
    const size_t number = ++model_counts[model];
    entry->second.name = number == 1 ? model : format("{} #{}", model, number);
    return entry->second;
  }

  std::map<cl_command_queue, std::shared_ptr<TimedQueue>> by_handle;
  std::map<cl_device_id, TimedDevice> devices;
  std::map<std::string, size_t> model_counts;
  uint64_t count = 0;
};

// A forked child leaves its parent's commands alone.
struct PendingCommands {
  static PendingCommands& instance() {
    static constinit PerProcess<PendingCommands> pending;
    return pending.get([](const PendingCommands* /*inherited*/) { return PendingCommands{}; });
  }

  std::map<std::shared_ptr<TimedQueue>, std::deque<Command>> by_queue;
  std::set<cl_event> events;
  size_t added = 0;
};

std::shared_ptr<TimedQueue> find_queue(cl_command_queue queue) {
  const std::lock_guard lock(process_mutex<KnownQueues>());
  const auto found = KnownQueues::instance().by_handle.find(queue);
  return found != KnownQueues::instance().by_handle.end() ? found->second : nullptr;
}

// A command is stamped as queued during the call that queues it. So each one narrows the offset between the two clocks,
// which also follows their drift.
int64_t updated_clock_offset(TimedDevice& device, const Command& command, uint64_t queued) {
  const std::lock_guard lock(process_mutex<KnownQueues>());
  const auto earliest = int64_t(command.call_start - queued), latest = int64_t(command.call_end - queued);
  const int64_t offset = std::clamp(device.clock_offset.value_or(earliest), earliest, latest);
  device.clock_offset = offset;
  return offset;
}

void report(const TimedQueue& queue, const Command& command) {
  const auto time_of = [&](cl_profiling_info moment) {
    return value_from<cl_ulong>(queue.cl.clGetEventProfilingInfo, command.event, moment);
  };
  const uint64_t start = time_of(CL_PROFILING_COMMAND_START), end = time_of(CL_PROFILING_COMMAND_END);
  if (start == 0 || end < start) return;  // the driver has no true times for it
  const uint64_t queued = time_of(CL_PROFILING_COMMAND_QUEUED);
  const int64_t offset = updated_clock_offset(queue.device, command, queued != 0 ? std::min(queued, start) : start);
  trace::emit({.kind = trace::Kind::work,
               .source = "OpenCL",
               .name = command.name,
               .start = start + uint64_t(offset),
               .duration = end - start,
               .kernel = command.is_kernel ? std::string_view(command.name) : "",
               .bytes = command.bytes,
               .track = kFirstOpenclTrack + queue.number,
               .device = queue.device.name,
               .track_name = format("queue {}", queue.number),
               .host_memory = command.host_memory});
}

// Reports and removes the finished commands at the front.
void collect_from(const TimedQueue& queue, std::deque<Command>& commands) {
  while (!commands.empty()) {
    const Command& command = commands.front();
    // A negative status means that the command has failed.
    const auto status = value_from<cl_int>(queue.cl.clGetEventInfo, command.event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status > CL_COMPLETE) return;
    if (status == CL_COMPLETE) report(queue, command);
    {
      const std::lock_guard lock(process_mutex<KnownQueues>());
      PendingCommands::instance().events.erase(command.event);
    }
    queue.cl.clReleaseEvent(command.event);
    commands.pop_front();
  }
}

}  // namespace

void remember_queue(const Target& cl, cl_command_queue queue, std::optional<QueueProperties> hidden) {
  auto* device = value_from<cl_device_id>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  const std::string model(trim(device != nullptr ? text_from(cl.clGetDeviceInfo, device, CL_DEVICE_NAME) : ""));
  const std::lock_guard lock(process_mutex<KnownQueues>());
  KnownQueues& queues = KnownQueues::instance();
  ++queues.count;
  queues.by_handle[queue] = std::make_shared<TimedQueue>(
      TimedQueue{cl, queues.device(device, model.empty() ? "OpenCL device" : model), queues.count, std::move(hidden)});
}

std::optional<QueueProperties> hidden_profiling_of(cl_command_queue queue) {
  const std::shared_ptr<TimedQueue> known = find_queue(queue);
  return known ? known->hidden : std::nullopt;
}

void time_command(const Target& cl, cl_command_queue queue, Command command) {
  // The program may have got the queue from gpushim, or made it before the trace began.
  if (!find_queue(queue)) remember_queue(cl, queue, std::nullopt);
  const std::shared_ptr<TimedQueue> known = find_queue(queue);

  std::unique_lock lock(process_mutex<KnownQueues>());
  PendingCommands& pending = PendingCommands::instance();
  const size_t added = ++pending.added;
  const bool has_room = pending.events.size() < kMaxPendingCommands;
  cl_event event = command.event;
  if (has_room) {
    pending.events.insert(event);
    pending.by_queue[known].push_back(std::move(command));
  }
  lock.unlock();

  if (!has_room) cl.clReleaseEvent(event);
  if (added == 1) trace::add_work_collector(collect_command_times);
  if (added % kCommandsPerCollection == 0) collect_command_times();
}

void collect_command_times() {
  std::unique_lock lock(process_mutex<KnownQueues>());
  PendingCommands& pending = PendingCommands::instance();
  auto taken = std::exchange(pending.by_queue, {});
  lock.unlock();

  for (auto& [queue, commands] : taken) collect_from(*queue, commands);

  // The unfinished commands go back, ahead of any that other threads have added meanwhile.
  lock.lock();
  for (auto& [queue, commands] : taken) {
    if (commands.empty()) continue;
    std::deque<Command>& newer = pending.by_queue[queue];
    std::move(newer.begin(), newer.end(), std::back_inserter(commands));
    newer = std::move(commands);
  }
}

bool is_being_timed(cl_event event) {
  const std::lock_guard lock(process_mutex<KnownQueues>());
  return PendingCommands::instance().events.contains(event);
}

}  // namespace shim::forward::opencl
