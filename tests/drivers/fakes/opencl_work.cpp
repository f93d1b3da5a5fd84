// The fake OpenCL vendor's buffers, programs and queues. Work runs as it is queued, and the one kernel is saxpy.
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include "opencl.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's names
struct _cl_context : fake::opencl::Object {};
struct _cl_command_queue : fake::opencl::Object {};
struct _cl_event : fake::opencl::Object {};
struct _cl_mem : fake::opencl::Object {
  std::shared_ptr<std::vector<char>> whole;
  char* data = nullptr;
  size_t size = 0;
};
struct _cl_program : fake::opencl::Object {
  std::string source, log;
};
struct _cl_kernel : fake::opencl::Object {
  float a = 0;
  std::array<cl_mem, 2> buffers{};
};
// NOLINTEND(bugprone-reserved-identifier)

namespace fake::opencl {
namespace {

template <class T>
T* create(const char* function, cl_int* status_out, const std::function<cl_int(T&)>& prepare = nullptr) {
  auto object = std::make_unique<T>();
  const cl_int status = call(function, [&] { return prepare ? prepare(*object) : CL_SUCCESS; });
  if (status_out != nullptr) *status_out = status;
  return status == CL_SUCCESS ? object.release() : nullptr;
}

template <class T>
cl_int count_reference(const char* function, T* object, int change) {
  return call(function, [&] {
    if ((object->references += change) == 0) delete object;
    return CL_SUCCESS;
  });
}

cl_int enqueue(const char* function, cl_event* event, const std::function<void()>& work = nullptr) {
  return call(function, [&] {
    if (work) work();
    if (event != nullptr) *event = new _cl_event;
    return CL_SUCCESS;
  });
}

char* range(cl_mem buffer, size_t offset, size_t size) {
  if (buffer == nullptr || offset + size > buffer->size) misuse("the range is outside the buffer");
  return buffer->data + offset;
}

cl_context clCreateContext(const cl_context_properties*, cl_uint, const cl_device_id*,
                           void(CL_CALLBACK*)(const char*, const void*, size_t, void*), void*, cl_int* status) {
  return create<_cl_context>(__func__, status);
}

cl_command_queue clCreateCommandQueue(cl_context, cl_device_id, cl_command_queue_properties, cl_int* status) {
  return create<_cl_command_queue>(__func__, status);
}

cl_mem clCreateBuffer(cl_context, cl_mem_flags, size_t size, void*, cl_int* status) {
  return create<_cl_mem>(__func__, status, [&](_cl_mem& buffer) {
    buffer.whole = std::make_shared<std::vector<char>>(size);
    buffer.data = buffer.whole->data();
    buffer.size = size;
    return size == 0 ? CL_INVALID_BUFFER_SIZE : CL_SUCCESS;
  });
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags, cl_buffer_create_type, const void* info, cl_int* status) {
  return create<_cl_mem>(__func__, status, [&](_cl_mem& buffer) {
    const auto& region = *static_cast<const cl_buffer_region*>(info);
    buffer.whole = parent->whole;
    buffer.data = range(parent, region.origin, region.size);
    buffer.size = region.size;
    return region.origin % 128 == 0 ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET;
  });
}

cl_program clCreateProgramWithSource(cl_context, cl_uint count, const char** texts, const size_t* sizes,
                                     cl_int* status) {
  return create<_cl_program>(__func__, status, [&](_cl_program& program) {
    for (cl_uint index = 0; index < count; ++index) {
      const bool sized = sizes != nullptr && sizes[index] != 0;
      program.source.append(texts[index], sized ? sizes[index] : std::strlen(texts[index]));
    }
    return CL_SUCCESS;
  });
}

// A binary is the source. FAKE_OPENCL_REFUSES_BINARIES stands for a driver that changed and kept its version.
cl_program clCreateProgramWithBinary(cl_context, cl_uint, const cl_device_id*, const size_t* sizes,
                                     const unsigned char** binaries, cl_int*, cl_int* status) {
  return create<_cl_program>(__func__, status, [&](_cl_program& program) {
    program.source.assign(binaries[0], binaries[0] + sizes[0]);
    return variable("FAKE_OPENCL_REFUSES_BINARIES", 0) != 0 ? CL_INVALID_BINARY : CL_SUCCESS;
  });
}

cl_int clBuildProgram(cl_program program, cl_uint, const cl_device_id*, const char*,
                      void(CL_CALLBACK*)(cl_program, void*), void*) {
  return call(__func__, [&] {
    if (!is_variant("single") || program->source.find("double") == std::string::npos) return CL_SUCCESS;
    program->log = "input.cl:1:1: error: use of type 'double' requires cl_khr_fp64 support\n";
    return CL_BUILD_PROGRAM_FAILURE;
  });
}

cl_int clGetProgramInfo(cl_program program, cl_program_info what, size_t capacity, void* target, size_t* size) {
  return call(__func__, [&] {
    if (what == CL_PROGRAM_BINARY_SIZES) return Answer{capacity, target, size}.value(program->source.size());
    if (what == CL_PROGRAM_BINARIES) {
      program->source.copy(*static_cast<char**>(target), program->source.size());
      return CL_SUCCESS;
    }
    return what == CL_PROGRAM_KERNEL_NAMES ? Answer{capacity, target, size}.text("saxpy") : CL_INVALID_VALUE;
  });
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id, cl_program_build_info what, size_t capacity,
                             void* target, size_t* size) {
  return call(__func__, [&] {
    return what == CL_PROGRAM_BUILD_LOG ? Answer{capacity, target, size}.text(program->log) : CL_INVALID_VALUE;
  });
}

cl_kernel clCreateKernel(cl_program, const char* name, cl_int* status) {
  return create<_cl_kernel>(__func__, status, [&](_cl_kernel&) {
    return std::string_view(name) == "saxpy" ? CL_SUCCESS : CL_INVALID_KERNEL_NAME;
  });
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return call(__func__, [&] {
    if (index > 2) return CL_INVALID_ARG_INDEX;
    if (size != (index == 0 ? 4 : 8)) return CL_INVALID_ARG_SIZE;
    std::memcpy(index == 0 ? static_cast<void*>(&kernel->a) : &kernel->buffers[index - 1], value, size);
    return CL_SUCCESS;
  });
}

cl_int clGetKernelInfo(cl_kernel, cl_kernel_info what, size_t capacity, void* target, size_t* size) {
  return call(__func__, [&, answer = Answer{capacity, target, size}] {
    if (what == CL_KERNEL_FUNCTION_NAME) return answer.text("saxpy");
    return what == CL_KERNEL_NUM_ARGS ? answer.value<cl_uint>(3) : CL_INVALID_VALUE;
  });
}

cl_int clGetKernelArgInfo(cl_kernel, cl_uint index, cl_kernel_arg_info what, size_t capacity, void* target,
                          size_t* size) {
  return call(__func__, [&, answer = Answer{capacity, target, size}] {
    switch (what) {
      case CL_KERNEL_ARG_NAME: return answer.text({"axy"[index]});
      case CL_KERNEL_ARG_TYPE_NAME: return answer.text(index == 0 ? "float" : "float*");
      case CL_KERNEL_ARG_ACCESS_QUALIFIER: return answer.value<cl_uint>(CL_KERNEL_ARG_ACCESS_NONE);
      case CL_KERNEL_ARG_TYPE_QUALIFIER: return answer.value<cl_bitfield>(index == 1 ? CL_KERNEL_ARG_TYPE_CONST : 0);
      case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return answer.value<cl_uint>(index == 0 ? CL_KERNEL_ARG_ADDRESS_PRIVATE : CL_KERNEL_ARG_ADDRESS_GLOBAL);
      default: return CL_INVALID_VALUE;
    }
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_kernel_work_group_info what, size_t capacity, void* target,
                                size_t* size) {
  return call(__func__, [&, answer = Answer{capacity, target, size}] {
    switch (what) {
      case CL_KERNEL_WORK_GROUP_SIZE: return answer.value<size_t>(256);
      case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer.value<size_t>(32);
      case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer.value(std::array<size_t, 3>{});
      case CL_KERNEL_LOCAL_MEM_SIZE:
      case CL_KERNEL_PRIVATE_MEM_SIZE: return answer.value<cl_ulong>(0);
      default: return CL_INVALID_VALUE;
    }
  });
}

cl_int clGetEventInfo(cl_event, cl_event_info what, size_t capacity, void* target, size_t* size) {
  return call(__func__, [&, answer = Answer{capacity, target, size}] {
    return what == CL_EVENT_COMMAND_EXECUTION_STATUS ? answer.value<cl_int>(CL_COMPLETE) : CL_INVALID_VALUE;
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
  return range(buffer, offset, size);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue, cl_mem, void*, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel kernel, cl_uint, const size_t*, const size_t* global,
                              const size_t*, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] {
    const auto* x = reinterpret_cast<const float*>(range(kernel->buffers[0], 0, global[0] * sizeof(float)));
    auto* y = reinterpret_cast<float*>(range(kernel->buffers[1], 0, global[0] * sizeof(float)));
    for (size_t index = 0; index < global[0]; ++index) y[index] += kernel->a * x[index];
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event);
}

cl_int clWaitForEvents(cl_uint, const cl_event*) { return enqueue(__func__, nullptr); }
cl_int clFlush(cl_command_queue) { return enqueue(__func__, nullptr); }
cl_int clFinish(cl_command_queue) { return enqueue(__func__, nullptr); }

cl_int clRetainCommandQueue(cl_command_queue queue) { return count_reference(__func__, queue, 1); }
cl_int clRetainMemObject(cl_mem buffer) { return count_reference(__func__, buffer, 1); }
cl_int clReleaseCommandQueue(cl_command_queue queue) { return count_reference(__func__, queue, -1); }
cl_int clReleaseMemObject(cl_mem buffer) { return count_reference(__func__, buffer, -1); }
cl_int clReleaseProgram(cl_program program) { return count_reference(__func__, program, -1); }
cl_int clReleaseKernel(cl_kernel kernel) { return count_reference(__func__, kernel, -1); }
cl_int clReleaseEvent(cl_event event) { return count_reference(__func__, event, -1); }

// Only handles from outside need these two.
cl_int clGetCommandQueueInfo(cl_command_queue, cl_command_queue_info, size_t, void*, size_t*) {
  return call(__func__, [] { return CL_INVALID_VALUE; });
}

cl_int clGetMemObjectInfo(cl_mem, cl_mem_info, size_t, void*, size_t*) {
  return call(__func__, [] { return CL_INVALID_VALUE; });
}

cl_int clEnqueueFillBuffer(cl_command_queue, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset,
                           size_t size, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] {
    char* to = range(buffer, offset, size);
    for (size_t at = 0; at < size; at += pattern_size) std::memcpy(to + at, pattern, pattern_size);
  });
}

// libOpenCL calls a slot unchecked, so what the fake cannot do must still be there to refuse.
cl_int clGetEventProfilingInfo(cl_event, cl_profiling_info, size_t, void*, size_t*) {
  return call(__func__, [] { return CL_PROFILING_INFO_NOT_AVAILABLE; });
}

cl_int clCompileProgram(cl_program, cl_uint, const cl_device_id*, const char*, cl_uint, const cl_program*, const char**,
                        void(CL_CALLBACK*)(cl_program, void*), void*) {
  return call(__func__, [] { return CL_INVALID_OPERATION; });
}

cl_program clLinkProgram(cl_context, cl_uint, const cl_device_id*, const char*, cl_uint, const cl_program*,
                         void(CL_CALLBACK*)(cl_program, void*), void*, cl_int* status) {
  return create<_cl_program>(__func__, status, [](_cl_program&) { return CL_LINKER_NOT_AVAILABLE; });
}

}  // namespace

void offer_work(const Functions& offer) {
  FAKE_OFFER(clCreateContext);
  FAKE_OFFER(clCreateCommandQueue);
  FAKE_OFFER(clCreateBuffer);
  FAKE_OFFER(clCreateSubBuffer);
  FAKE_OFFER(clCreateProgramWithSource);
  FAKE_OFFER(clCreateProgramWithBinary);
  FAKE_OFFER(clBuildProgram);
  FAKE_OFFER(clGetProgramInfo);
  FAKE_OFFER(clGetProgramBuildInfo);
  FAKE_OFFER(clCreateKernel);
  FAKE_OFFER(clSetKernelArg);
  FAKE_OFFER(clGetKernelInfo);
  FAKE_OFFER(clGetKernelArgInfo);
  FAKE_OFFER(clGetKernelWorkGroupInfo);
  FAKE_OFFER(clGetEventInfo);
  FAKE_OFFER(clEnqueueReadBuffer);
  FAKE_OFFER(clEnqueueWriteBuffer);
  FAKE_OFFER(clEnqueueCopyBuffer);
  FAKE_OFFER(clEnqueueMapBuffer);
  FAKE_OFFER(clEnqueueUnmapMemObject);
  FAKE_OFFER(clEnqueueNDRangeKernel);
  FAKE_OFFER(clEnqueueMarkerWithWaitList);
  FAKE_OFFER(clEnqueueBarrierWithWaitList);
  FAKE_OFFER(clWaitForEvents);
  FAKE_OFFER(clFlush);
  FAKE_OFFER(clFinish);
  FAKE_OFFER(clRetainCommandQueue);
  FAKE_OFFER(clRetainMemObject);
  FAKE_OFFER(clReleaseCommandQueue);
  FAKE_OFFER(clReleaseMemObject);
  FAKE_OFFER(clReleaseProgram);
  FAKE_OFFER(clReleaseKernel);
  FAKE_OFFER(clReleaseEvent);
  FAKE_OFFER(clGetCommandQueueInfo);
  FAKE_OFFER(clGetMemObjectInfo);
  FAKE_OFFER(clEnqueueFillBuffer);
  FAKE_OFFER(clGetEventProfilingInfo);
  FAKE_OFFER(clCompileProgram);
  FAKE_OFFER(clLinkProgram);
}

}  // namespace fake::opencl
