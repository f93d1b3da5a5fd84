// Times a program's OpenCL commands with their profiling events. That needs profiling to be on for each queue, and the
// program must not see that it is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loader/forward/opencl/router.hpp"

namespace shim::forward::opencl {

// The properties that a program gave for a queue, with the terminating 0. It is empty if the program gave no list.
using QueueProperties = std::vector<cl_queue_properties>;

// `hidden` is set if the trace has switched profiling on, and the program has not.
void remember_queue(const Target& cl, cl_command_queue queue, std::optional<QueueProperties> hidden);
// Returns that value.
std::optional<QueueProperties> hidden_profiling_of(cl_command_queue queue);

struct Command {
  cl_event event = nullptr;  // the trace has a reference to it
  std::string name;
  bool is_kernel = false;
  uint64_t bytes = 0;
  trace::HostMemory host_memory = trace::HostMemory::none;
  uint64_t call_start = 0, call_end = 0;  // of the call that queued it
};

// Takes over the reference to the event, and emits the command's time once it has finished.
void time_command(const Target& cl, cl_command_queue queue, Command command);

// Emits the times of all the commands that have finished. It does not wait.
void collect_command_times();

// Whether the trace has a reference to the event.
bool is_being_timed(cl_event event);

}  // namespace shim::forward::opencl
