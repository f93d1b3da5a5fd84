// What the trace does around the OpenCL calls that make objects, queue commands or look up functions.
#include "loader/forward/opencl/call.hpp"

#include <cstring>

#include "loader/forward/opencl/queries.hpp"

namespace shim::forward::opencl {
namespace {

bool can_time_commands(const Target& cl) {
  return cl.clGetEventInfo != nullptr && cl.clGetEventProfilingInfo != nullptr && cl.clReleaseEvent != nullptr &&
         trace::needs().device_times;
}

}  // namespace

void Call::adds_profiling(cl_command_queue_properties& properties) {
  if ((properties & CL_QUEUE_PROFILING_ENABLE) != 0 || !can_time_commands(cl())) return;
  hidden_.emplace();
  properties |= CL_QUEUE_PROFILING_ENABLE;
}

void Call::adds_profiling(const cl_queue_properties*& properties) {
  if (!can_time_commands(cl())) return;
  QueueProperties given;
  cl_queue_properties flags = 0;
  for (const cl_queue_properties* pair = properties; pair != nullptr && pair[0] != 0; pair += 2) {
    given.insert(given.end(), pair, pair + 2);
    if (pair[0] == CL_QUEUE_PROPERTIES) {
      flags = pair[1];
    } else {
      with_profiling_.insert(with_profiling_.end(), pair, pair + 2);
    }
  }
  // The host queues nothing on a queue that is on the device.
  if ((flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) != 0) return;
  if (properties != nullptr) given.push_back(0);
  with_profiling_.insert(with_profiling_.end(), {CL_QUEUE_PROPERTIES, flags | CL_QUEUE_PROFILING_ENABLE, 0});
  hidden_ = std::move(given);
  properties = with_profiling_.data();
}

void Call::needs_event(cl_event*& event) {
  if (!can_time_commands(cl()) || (event != nullptr && cl().clRetainEvent == nullptr)) return;
  if (event == nullptr) event = &own_event_;
  event_ = event;
}

void Call::made_queue(cl_command_queue queue) {
  creates("queue", queue);
  remember_queue(cl(), queue, std::move(hidden_));
}

void Call::made_program(cl_program program, ProgramCode code) {
  creates("program", program);
  remember_program(program, std::move(code));
}

void Call::made_kernel(cl_kernel kernel) {
  creates("kernel", kernel);
  remember_kernel(cl(), kernel);
}

void Call::made_kernels(const cl_kernel* kernels, cl_uint count) {
  // `kernels` is null if the call only counted them.
  for (cl_kernel kernel : std::span(kernels, kernels != nullptr ? count : 0)) made_kernel(kernel);
}

void Call::made_image(cl_mem image) {
  auto* parent = value_from<cl_mem>(cl().clGetMemObjectInfo, image, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (parent != nullptr) return made_view(image, parent);
  creates("buffer", image, value_from<size_t>(cl().clGetMemObjectInfo, image, CL_MEM_SIZE));
}

void Call::made_view(cl_mem view, cl_mem parent) {
  trace::acquired("OpenCL", "buffer", reinterpret_cast<uint64_t>(view), 0, function_.symbol,
                  reinterpret_cast<uint64_t>(parent));
}

void Call::set_argument(cl_kernel kernel, cl_uint index, const void* value, size_t size) {
  if (!trace::needs().details) return;
  const std::string text = remember_argument(kernel, index, value, size);
  if (!text.empty()) more_arguments_ = ", argument=(" + text + ")";
}

void Call::queued(cl_command_queue queue, const char* name, uint64_t size, const void* host) {
  bytes = size;
  if (event_ == nullptr) return;
  const trace::HostMemory host_memory = host != nullptr ? kind_of_host_memory(host) : trace::HostMemory::none;
  time(queue, {.name = name, .bytes = size, .host_memory = host_memory});
}

void Call::time(cl_command_queue queue, Command command) {
  command.event = *event_;
  command.call_start = start_;
  command.call_end = end_;
  if (command.event == nullptr) return;
  // The program may release its own event at any time.
  if (event_ != &own_event_) cl().clRetainEvent(command.event);
  time_command(cl(), queue, std::move(command));
}

void* Call::wrap_extension(const char* name, void* address) const {
  Function* function = kFunctions.find(name);
  if (function == nullptr || depth() > 1) return address;
  return kFunctions.wrap(*function, {address, callee.target});
}

void Call::after_launch(cl_command_queue queue, cl_kernel kernel) {
  KernelLaunch launch = describe_launch(cl(), kernel, succeeded);
  launched_kernel_ = std::move(launch.name);
  kernel_name_ = launched_kernel_;
  if (!launch.arguments.empty()) more_arguments_ = ", arguments=(" + launch.arguments + ")";
  if (succeeded && event_ != nullptr) time(queue, {.name = launched_kernel_, .is_kernel = true});
}

void Call::after_build(cl_int status, cl_program program) {
  const bool has_log = status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
                       status == CL_LINK_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS;
  if (has_log) build_log = log_of_failed_build(cl(), program);
}

cl_int Call::hide_profiling_of_queue(cl_int status, cl_command_queue queue, cl_command_queue_info name,
                                     QueryOutput output) const {
  const std::optional<QueueProperties> given = hidden_profiling_of(queue);
  if (!given) return status;
  if (name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && output.value != nullptr) {
    cl_command_queue_properties flags = 0;
    std::memcpy(&flags, output.value, sizeof flags);
    flags &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
    std::memcpy(output.value, &flags, sizeof flags);
  }
  // The driver's status may only mean that our longer list did not fit, so it is asked whether it has this query at
  // all.
  size_t ignored = 0;
  if (name != CL_QUEUE_PROPERTIES_ARRAY || cl().clGetCommandQueueInfo(queue, name, 0, nullptr, &ignored) != CL_SUCCESS)
    return status;
  const size_t size = given->size() * sizeof(cl_queue_properties);
  if (output.value != nullptr && output.capacity < size) return CL_INVALID_VALUE;
  if (output.value != nullptr && size != 0) std::memcpy(output.value, given->data(), size);
  if (output.size != nullptr) *output.size = size;
  return CL_SUCCESS;
}

cl_int Call::hide_profiling_of_event(cl_int status, cl_event event) const {
  if (status != CL_SUCCESS) return status;
  auto* queue = value_from<cl_command_queue>(cl().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  return hidden_profiling_of(queue) ? CL_PROFILING_INFO_NOT_AVAILABLE : status;
}

void Call::hide_reference_to_event(cl_event event, cl_event_info name, void* value) const {
  if (succeeded && name == CL_EVENT_REFERENCE_COUNT && value != nullptr && is_being_timed(event))
    --*static_cast<cl_uint*>(value);
}

uint64_t Call::size_of_region(const size_t* region, cl_mem image) const {
  const size_t element = image != nullptr ? value_from<size_t>(cl().clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) : 1;
  return region != nullptr ? element * region[0] * region[1] * region[2] : 0;
}

}  // namespace shim::forward::opencl
