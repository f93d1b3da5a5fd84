// The fake OpenCL vendor's buffers, queues and events.
#include <chrono>
#include <cstring>
#include <memory>

#include "opencl.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's names
struct _cl_context : fake::opencl::Object {};
struct _cl_command_queue : fake::opencl::Object {
  cl_context context = nullptr;
  fake::Counted<fake::kQueue> counted;
};
struct _cl_event : fake::opencl::Object {
  cl_ulong time = cl_ulong(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
  fake::Counted<fake::kEvent> counted;
};
// NOLINTEND(bugprone-reserved-identifier)

namespace fake::opencl {
namespace {

char* range(cl_mem buffer, size_t offset, size_t size) {
  if (buffer == nullptr || offset + size > buffer->size) abort_on_misuse("the range is outside the buffer");
  return buffer->data + offset;
}

cl_context clCreateContext(const cl_context_properties*, cl_uint, const cl_device_id*,
                           void(CL_CALLBACK*)(const char*, const void*, size_t, void*), void*, cl_int* status) {
  return create<_cl_context>(__func__, status);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id, cl_command_queue_properties, cl_int* status) {
  return create<_cl_command_queue>(__func__, status, [&](_cl_command_queue& queue) {
    queue.context = context;
    return CL_SUCCESS;
  });
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  return create<_cl_mem>(__func__, status, [&](_cl_mem& buffer) {
    static constexpr std::align_val_t kAlignment{128};
    buffer.whole.reset(static_cast<char*>(::operator new(size, kAlignment)),
                       [](char* bytes) { ::operator delete(bytes, kAlignment); });
    buffer.data = (flags & CL_MEM_USE_HOST_PTR) != 0 ? static_cast<char*>(host) : buffer.whole.get();
    if ((flags & CL_MEM_COPY_HOST_PTR) != 0) std::memcpy(buffer.data, host, size);
    buffer.size = size;
    buffer.context = context;
    return size == 0 ? CL_INVALID_BUFFER_SIZE : CL_SUCCESS;
  });
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags, cl_buffer_create_type, const void* info, cl_int* status) {
  return create<_cl_mem>(__func__, status, [&](_cl_mem& buffer) {
    const auto& region = *static_cast<const cl_buffer_region*>(info);
    buffer.whole = parent->whole;
    buffer.data = range(parent, region.origin, region.size);
    buffer.size = region.size;
    buffer.offset = region.origin;
    buffer.parent = parent;
    buffer.context = parent->context;
    return region.origin % 128 == 0 ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET;
  });
}

cl_int clGetEventInfo(cl_event, cl_event_info what, size_t capacity, void* target, size_t* size) {
  return call(__func__, [&, result = InfoResult{capacity, target, size}] {
    return what == CL_EVENT_COMMAND_EXECUTION_STATUS ? result.value<cl_int>(CL_COMPLETE) : CL_INVALID_VALUE;
  });
}

cl_int clEnqueueReadBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size, void* to, cl_uint,
                           const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] { std::memcpy(to, range(buffer, offset, size), size); });
}

cl_int clEnqueueWriteBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size, const void* from,
                            cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] { std::memcpy(range(buffer, offset, size), from, size); });
}

cl_int clEnqueueCopyBuffer(cl_command_queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,
                           cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event,
                 [&] { std::memcpy(range(to, to_offset, size), range(from, from_offset, size), size); });
}

void* clEnqueueMapBuffer(cl_command_queue, cl_mem buffer, cl_bool, cl_map_flags, size_t offset, size_t size, cl_uint,
                         const cl_event*, cl_event* event, cl_int* status_out) {
  const cl_int status = enqueue(__func__, event);
  if (status_out != nullptr) *status_out = status;
  return status == CL_SUCCESS ? range(buffer, offset, size) : nullptr;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue, cl_mem, void*, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint, const cl_event*, cl_event* event) {
  const cl_int status = enqueue(__func__, event);
  if (status == CL_SUCCESS && event != nullptr && imitates("intel")) (*event)->time = 1;
  return status;
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event);
}

cl_int clWaitForEvents(cl_uint, const cl_event*) { return enqueue(__func__, nullptr); }

cl_int flush(const char* function) {
  static long long flushes = 0;
  return call(function, [] {
    ++flushes;
    return flushes <= env_number("FAKE_OPENCL_FAILING_FLUSHES", 0) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
  });
}

cl_int clFlush(cl_command_queue) { return flush(__func__); }
cl_int clFinish(cl_command_queue) { return flush(__func__); }

cl_int clRetainCommandQueue(cl_command_queue queue) { return count_reference(__func__, queue, 1); }
cl_int clRetainMemObject(cl_mem buffer) { return count_reference(__func__, buffer, 1); }
cl_int clReleaseCommandQueue(cl_command_queue queue) { return count_reference(__func__, queue, -1); }
cl_int clReleaseMemObject(cl_mem buffer) { return count_reference(__func__, buffer, -1); }
cl_int clReleaseEvent(cl_event event) { return count_reference(__func__, event, -1); }

cl_int clEnqueueFillBuffer(cl_command_queue, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset,
                           size_t size, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] {
    char* to = range(buffer, offset, size);
    for (size_t at = 0; at < size; at += pattern_size) std::memcpy(to + at, pattern, pattern_size);
  });
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info what, size_t capacity, void* target,
                             size_t* size) {
  return call(__func__, [&, result = InfoResult{capacity, target, size}] {
    if (what == CL_QUEUE_CONTEXT) return result.value(queue->context);
    if (what == CL_QUEUE_DEVICE) return result.value(the_device());
    return what == CL_QUEUE_PROPERTIES ? result.value<cl_bitfield>(CL_QUEUE_PROFILING_ENABLE) : CL_INVALID_VALUE;
  });
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info what, size_t capacity, void* target, size_t* size) {
  return call(__func__, [&, result = InfoResult{capacity, target, size}] {
    switch (what) {
      case CL_MEM_TYPE: return result.value(buffer->type);
      case CL_MEM_SIZE: return result.value(buffer->size);
      case CL_MEM_OFFSET: return result.value(buffer->offset);
      case CL_MEM_CONTEXT: return result.value(buffer->context);
      case CL_MEM_ASSOCIATED_MEMOBJECT: return result.value(buffer->parent);
      default: return CL_INVALID_VALUE;
    }
  });
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info, size_t capacity, void* target, size_t* size) {
  cl_ulong time = imitates("apple") ? event->time * 3 / 125 : event->time;
  if (is_set_to("FAKE_OPENCL_CLOCK", "zero")) time = 0;
  if (is_set_to("FAKE_OPENCL_CLOCK", "backwards")) time = (cl_ulong{1} << 62) - time;
  return call(__func__, [&] { return InfoResult{capacity, target, size}.value(time); });
}

}  // namespace

cl_int enqueue(const char* function, cl_event* event, const std::function<void()>& work) {
  return call(function, [&] {
    if (work) work();
    if (event != nullptr) *event = new _cl_event;
    return CL_SUCCESS;
  });
}

void list_queue_functions(const FunctionSink& add) {
  FAKE_LIST(clCreateContext);
  FAKE_LIST(clCreateCommandQueue);
  FAKE_LIST(clCreateBuffer);
  FAKE_LIST(clCreateSubBuffer);
  FAKE_LIST(clGetEventInfo);
  FAKE_LIST(clEnqueueReadBuffer);
  FAKE_LIST(clEnqueueWriteBuffer);
  FAKE_LIST(clEnqueueCopyBuffer);
  FAKE_LIST(clEnqueueMapBuffer);
  FAKE_LIST(clEnqueueUnmapMemObject);
  FAKE_LIST(clEnqueueMarkerWithWaitList);
  FAKE_LIST(clEnqueueBarrierWithWaitList);
  FAKE_LIST(clWaitForEvents);
  FAKE_LIST(clFlush);
  FAKE_LIST(clFinish);
  FAKE_LIST(clRetainCommandQueue);
  FAKE_LIST(clRetainMemObject);
  FAKE_LIST(clReleaseCommandQueue);
  FAKE_LIST(clReleaseMemObject);
  FAKE_LIST(clReleaseEvent);
  FAKE_LIST(clGetCommandQueueInfo);
  FAKE_LIST(clGetMemObjectInfo);
  FAKE_LIST(clEnqueueFillBuffer);
  FAKE_LIST(clGetEventProfilingInfo);
}

}  // namespace fake::opencl
