#include "backends/opencl/context.hpp"

#include "loader/host_guard.hpp"

namespace shim::opencl {

Error error_of(cl_int status, std::string_view call, bool waiting) {
  // OpenCL has no status for a kernel's fault. NVIDIA gives one of its own, or one of these three from a wait.
  constexpr cl_int kNvidiaFault = -9999;
  const bool lost =
      status == kNvidiaFault || (waiting && (status == CL_OUT_OF_RESOURCES || status == CL_INVALID_COMMAND_QUEUE ||
                                             status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
  const bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  return {lost     ? Status::device_lost
          : memory ? Status::out_of_memory
                   : Status::driver_error,
          sprint("{} gave {} ({})", call, status_name(status), status), status};
}

cl_context Context::get() const {
  const std::lock_guard lock(mutex_);
  if (context_ == nullptr) {
    const loader::HostGuard guard;
    const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM, cl_context_properties(cl.id), 0};
    context_ = create(cl.clCreateContext, properties.data(), 1U, &device, nullptr, nullptr);
  }
  return context_;
}

cl_command_queue Context::own_queue() const {
  cl_context context = get();
  const std::lock_guard lock(mutex_);
  if (queue_ == nullptr) {
    queue_ = create(cl.clCreateCommandQueue, context, device, cl_command_queue_properties{0});
    trace::kept("queue", reinterpret_cast<uint64_t>(queue_));
  }
  return queue_;
}

}  // namespace shim::opencl
