// A traced OpenCL call, with the hooks that generator/hooks.py names.
#pragma once

#include "loader/forward/call.hpp"
#include "loader/forward/opencl/pinned_memory.hpp"
#include "loader/forward/opencl/programs.hpp"
#include "loader/forward/opencl/queues.hpp"

namespace shim::forward::opencl {

// The last parameters of every clGet...Info function.
struct QueryOutput {
  size_t capacity;
  void* value;
  size_t* size;
};

class Call : public forward::Call {
 public:
  using forward::Call::Call;

  const Target& cl() const { return *callee.target; }

  // Where the program has asked for no status or count, the call gets a place of ours, so that the trace can show it.
  cl_int* or_own_place(cl_int* status) { return status != nullptr ? status : &status_; }
  cl_uint* or_own_place(cl_uint* count) { return count != nullptr ? count : &count_; }

  // For a function that the target lacks. `invalid` is the function's status for an invalid object.
  cl_int status_of_missing_function(cl_int invalid) const {
    return cl().rejects_objects ? invalid : CL_INVALID_OPERATION;
  }
  std::nullptr_t object_of_missing_function(cl_int invalid, cl_int* status) const {
    if (status != nullptr) *status = status_of_missing_function(invalid);
    return nullptr;
  }

  // Whether the program has asked for the command's event.
  bool is_programs_event(const cl_event* event) const { return event != nullptr && event != &own_event_; }

  // Hooks that run before the call, and may change its arguments.
  void adds_profiling(cl_command_queue_properties& properties);
  void adds_profiling(const cl_queue_properties*& properties);
  void needs_event(cl_event*& event);

  // Hooks that run after a call that has succeeded.
  void made_queue(cl_command_queue queue);
  void made_program(cl_program program, ProgramCode code = {});
  void made_kernel(cl_kernel kernel);
  void made_kernels(const cl_kernel* kernels, cl_uint count);
  void made_image(cl_mem image);
  void made_view(cl_mem view, cl_mem parent);
  void set_argument(cl_kernel kernel, cl_uint index, const void* value, size_t size);
  // `host` is the host memory that the command reads or writes, if any.
  void queued(cl_command_queue queue, const char* name, uint64_t size = 0, const void* host = nullptr);
  void* wrap_extension(const char* name, void* address) const;

  // Hooks that run after any call.
  void after_launch(cl_command_queue queue, cl_kernel kernel);
  void after_build(cl_int status, cl_program program);
  // These return the status that the program would have got without the trace, and correct the answer.
  cl_int hide_profiling_of_queue(cl_int status, cl_command_queue queue, cl_command_queue_info name,
                                 QueryOutput output) const;
  cl_int hide_profiling_of_event(cl_int status, cl_event event) const;
  void hide_reference_to_event(cl_event event, cl_event_info name, void* value) const;

  // The bytes in a region of an image, or of a buffer if `image` is null.
  uint64_t size_of_region(const size_t* region, cl_mem image = nullptr) const;

 private:
  void time(cl_command_queue queue, Command command);

  cl_int status_ = CL_SUCCESS;
  cl_uint count_ = 0;
  cl_event own_event_ = nullptr;
  cl_event* event_ = nullptr;  // the program's or our own; null if the command is not to be timed
  std::optional<QueueProperties> hidden_;
  QueueProperties with_profiling_;
  std::string launched_kernel_;
};

}  // namespace shim::forward::opencl
