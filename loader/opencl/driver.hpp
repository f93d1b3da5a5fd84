// The OpenCL functions that gpushim calls, and the platforms that it has opened.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <deque>

#include "loader/function.hpp"
#include "loader/report.hpp"
#include "support/os/process.hpp"

// function.hpp explains the rows. All of these functions are in OpenCL 1.2. The first three macros are parameters
// that several of them share.
// clang-format off
#define GPUSHIM_OPENCL_QUERY size_t param_value_size, void* param_value, Out<size_t> param_value_size_ret
#define GPUSHIM_OPENCL_EVENTS cl_uint num_events_in_wait_list, const cl_event* event_wait_list, Out<cl_event> event
#define GPUSHIM_OPENCL_RECTANGLE const size_t* buffer_origin, const size_t* host_origin, const size_t* region, \
  size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch
#define GPUSHIM_OPENCL_FUNCTIONS(X) \
  X(cl_int, clGetPlatformInfo, bare, required, \
    (cl_platform_id platform, cl_platform_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_int, clGetDeviceIDs, bare, required, \
    (cl_platform_id platform, cl_device_type device_type, cl_uint num_entries, cl_device_id* devices, \
     Out<cl_uint> num_devices)) \
  X(cl_int, clGetDeviceInfo, bare, required, (cl_device_id device, cl_device_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_context, clCreateContext, bare, required, \
    (const cl_context_properties* properties, cl_uint num_devices, const cl_device_id* devices, \
     ContextCallback pfn_notify, void* user_data, Out<cl_int> errcode_ret)) \
  X(cl_command_queue, clCreateCommandQueue, bare, required, \
    (cl_context context, cl_device_id device, cl_command_queue_properties properties, Out<cl_int> errcode_ret)) \
  X(cl_int, clRetainCommandQueue, bare, required, (cl_command_queue command_queue)) \
  X(cl_int, clReleaseCommandQueue, bare, required, (cl_command_queue command_queue)) \
  X(cl_int, clGetCommandQueueInfo, bare, required, \
    (cl_command_queue command_queue, cl_command_queue_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_mem, clCreateBuffer, bare, required, \
    (cl_context context, cl_mem_flags flags, size_t size, void* host_ptr, Out<cl_int> errcode_ret)) \
  X(cl_mem, clCreateSubBuffer, bare, required, \
    (cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type buffer_create_type, const void* buffer_create_info, \
     Out<cl_int> errcode_ret)) \
  X(cl_mem, clCreateImage, bare, optional, \
    (cl_context context, cl_mem_flags flags, const cl_image_format* image_format, const cl_image_desc* image_desc, \
     void* host_ptr, Out<cl_int> errcode_ret)) \
  X(cl_int, clGetSupportedImageFormats, bare, optional, \
    (cl_context context, cl_mem_flags flags, cl_mem_object_type image_type, cl_uint num_entries, \
     cl_image_format* image_formats, Out<cl_uint> num_image_formats)) \
  X(cl_sampler, clCreateSampler, bare, optional, \
    (cl_context context, cl_bool normalized_coords, cl_addressing_mode addressing_mode, cl_filter_mode filter_mode, \
     Out<cl_int> errcode_ret)) \
  X(cl_int, clRetainMemObject, bare, required, (cl_mem memobj)) \
  X(cl_int, clReleaseMemObject, bare, required, (cl_mem memobj)) \
  X(cl_int, clGetMemObjectInfo, bare, required, (cl_mem memobj, cl_mem_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_program, clCreateProgramWithSource, bare, required, \
    (cl_context context, cl_uint count, const char** strings, const size_t* lengths, Out<cl_int> errcode_ret)) \
  X(cl_program, clCreateProgramWithBinary, bare, optional, \
    (cl_context context, cl_uint num_devices, const cl_device_id* device_list, const size_t* lengths, \
     const unsigned char** binaries, cl_int* binary_status, Out<cl_int> errcode_ret)) \
  X(cl_int, clBuildProgram, bare, required, \
    (cl_program program, cl_uint num_devices, const cl_device_id* device_list, const char* options, \
     ProgramCallback pfn_notify, void* user_data)) \
  X(cl_int, clGetProgramInfo, bare, required, (cl_program program, cl_program_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_int, clGetProgramBuildInfo, bare, required, \
    (cl_program program, cl_device_id device, cl_program_build_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_int, clReleaseProgram, bare, required, (cl_program program)) \
  X(cl_kernel, clCreateKernel, bare, required, (cl_program program, const char* kernel_name, Out<cl_int> errcode_ret)) \
  X(cl_int, clReleaseKernel, bare, required, (cl_kernel kernel)) \
  X(cl_int, clSetKernelArg, bare, required, \
    (cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void* arg_value)) \
  X(cl_int, clGetKernelInfo, bare, required, (cl_kernel kernel, cl_kernel_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_int, clGetKernelArgInfo, bare, optional, \
    (cl_kernel kernel, cl_uint arg_index, cl_kernel_arg_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_int, clGetKernelWorkGroupInfo, bare, required, \
    (cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_int, clWaitForEvents, bare, required, (cl_uint num_events, const cl_event* event_list)) \
  X(cl_int, clGetEventInfo, bare, required, (cl_event event, cl_event_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_int, clGetEventProfilingInfo, bare, optional, \
    (cl_event event, cl_profiling_info param_name, GPUSHIM_OPENCL_QUERY)) \
  X(cl_int, clReleaseEvent, bare, required, (cl_event event)) \
  X(cl_int, clFlush, bare, required, (cl_command_queue command_queue)) \
  X(cl_int, clFinish, bare, required, (cl_command_queue command_queue)) \
  X(cl_int, clEnqueueReadBuffer, bare, required, \
    (cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read, size_t offset, size_t size, void* ptr, \
     GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueWriteBuffer, bare, required, \
    (cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write, size_t offset, size_t size, \
     const void* ptr, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueCopyBuffer, bare, required, \
    (cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer, size_t src_offset, size_t dst_offset, \
     size_t size, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueReadBufferRect, bare, optional, \
    (cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read, GPUSHIM_OPENCL_RECTANGLE, void* ptr, \
     GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueWriteBufferRect, bare, optional, \
    (cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write, GPUSHIM_OPENCL_RECTANGLE, const void* ptr, \
     GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueCopyBufferRect, bare, optional, \
    (cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer, const size_t* src_origin, \
     const size_t* dst_origin, const size_t* region, size_t src_row_pitch, size_t src_slice_pitch, \
     size_t dst_row_pitch, size_t dst_slice_pitch, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueReadImage, bare, optional, \
    (cl_command_queue command_queue, cl_mem image, cl_bool blocking_read, const size_t* origin, const size_t* region, \
     size_t row_pitch, size_t slice_pitch, void* ptr, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueWriteImage, bare, optional, \
    (cl_command_queue command_queue, cl_mem image, cl_bool blocking_write, const size_t* origin, const size_t* region, \
     size_t input_row_pitch, size_t input_slice_pitch, const void* ptr, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueCopyImage, bare, optional, \
    (cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image, const size_t* src_origin, \
     const size_t* dst_origin, const size_t* region, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueCopyImageToBuffer, bare, optional, \
    (cl_command_queue command_queue, cl_mem src_image, cl_mem dst_buffer, const size_t* src_origin, \
     const size_t* region, size_t dst_offset, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueCopyBufferToImage, bare, optional, \
    (cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_image, size_t src_offset, const size_t* dst_origin, \
     const size_t* region, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueFillBuffer, bare, optional, \
    (cl_command_queue command_queue, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset, \
     size_t size, GPUSHIM_OPENCL_EVENTS)) \
  X(void*, clEnqueueMapBuffer, bare, required, \
    (cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map, cl_map_flags map_flags, size_t offset, \
     size_t size, GPUSHIM_OPENCL_EVENTS, Out<cl_int> errcode_ret)) \
  X(cl_int, clEnqueueUnmapMemObject, bare, required, \
    (cl_command_queue command_queue, cl_mem memobj, void* mapped_ptr, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueNDRangeKernel, bare, required, \
    (cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim, const size_t* global_work_offset, \
     const size_t* global_work_size, const size_t* local_work_size, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueMarkerWithWaitList, bare, required, (cl_command_queue command_queue, GPUSHIM_OPENCL_EVENTS)) \
  X(cl_int, clEnqueueBarrierWithWaitList, bare, required, (cl_command_queue command_queue, GPUSHIM_OPENCL_EVENTS))

#define GPUSHIM_OPENCL_STATUSES(X) \
  X(CL_SUCCESS) X(CL_DEVICE_NOT_FOUND) X(CL_DEVICE_NOT_AVAILABLE) X(CL_COMPILER_NOT_AVAILABLE) \
  X(CL_MEM_OBJECT_ALLOCATION_FAILURE) X(CL_OUT_OF_RESOURCES) X(CL_OUT_OF_HOST_MEMORY) \
  X(CL_PROFILING_INFO_NOT_AVAILABLE) X(CL_MEM_COPY_OVERLAP) X(CL_BUILD_PROGRAM_FAILURE) X(CL_MAP_FAILURE) \
  X(CL_MISALIGNED_SUB_BUFFER_OFFSET) X(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) X(CL_COMPILE_PROGRAM_FAILURE) \
  X(CL_LINKER_NOT_AVAILABLE) X(CL_LINK_PROGRAM_FAILURE) X(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) X(CL_INVALID_VALUE) \
  X(CL_INVALID_DEVICE_TYPE) X(CL_INVALID_PLATFORM) X(CL_INVALID_DEVICE) X(CL_INVALID_CONTEXT) \
  X(CL_INVALID_QUEUE_PROPERTIES) X(CL_INVALID_COMMAND_QUEUE) X(CL_INVALID_HOST_PTR) X(CL_INVALID_MEM_OBJECT) \
  X(CL_INVALID_IMAGE_SIZE) X(CL_INVALID_SAMPLER) X(CL_INVALID_BINARY) X(CL_INVALID_BUILD_OPTIONS) \
  X(CL_INVALID_PROGRAM) X(CL_INVALID_PROGRAM_EXECUTABLE) X(CL_INVALID_KERNEL_NAME) X(CL_INVALID_KERNEL_DEFINITION) \
  X(CL_INVALID_KERNEL) X(CL_INVALID_ARG_INDEX) X(CL_INVALID_ARG_VALUE) X(CL_INVALID_ARG_SIZE) \
  X(CL_INVALID_KERNEL_ARGS) X(CL_INVALID_WORK_DIMENSION) X(CL_INVALID_WORK_GROUP_SIZE) X(CL_INVALID_WORK_ITEM_SIZE) \
  X(CL_INVALID_GLOBAL_OFFSET) X(CL_INVALID_EVENT_WAIT_LIST) X(CL_INVALID_EVENT) X(CL_INVALID_OPERATION) \
  X(CL_INVALID_BUFFER_SIZE) X(CL_INVALID_GLOBAL_WORK_SIZE) X(CL_INVALID_PROPERTY) X(CL_INVALID_IMAGE_DESCRIPTOR) \
  X(CL_INVALID_COMPILER_OPTIONS) X(CL_INVALID_LINKER_OPTIONS) X(CL_PLATFORM_NOT_FOUND_KHR) \
  X(CL_IMAGE_FORMAT_MISMATCH) X(CL_IMAGE_FORMAT_NOT_SUPPORTED) X(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
// clang-format on

namespace shim::opencl {

using loader::Out;
using ContextCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);
using ProgramCallback = void(CL_CALLBACK*)(cl_program, void*);

struct Table {
  GPUSHIM_OPENCL_FUNCTIONS(GPUSHIM_DECLARE_FUNCTION)
};

// Each platform has its own table, filled from libOpenCL or directly from the vendor's library.
struct Platform : Table {
  cl_platform_id id = nullptr;
  bool is_pocl() const { return name == "Portable Computing Language"; }

  std::string name;
  std::string version;
  std::vector<cl_device_id> devices;
};

struct Driver {
  loader::Report report;
  std::deque<Platform> platforms;  // each has a device, and none is a duplicate
  bool has_libopencl = false;      // whether it was in the process when the search ended
  ForkMark opened;
};

// The first call searches for the platforms and opens them.
const Driver& driver();

std::string status_name(cl_int status);

// Reads a string with a clGet...Info function, given its leading arguments. If the query fails, `text` is empty.
template <class Query, class... Arguments>
cl_int read_text(std::string& text, const Query& query, Arguments... arguments) {
  size_t size = 0;
  cl_int status = query(arguments..., 0, nullptr, &size);
  text.clear();
  if (status != CL_SUCCESS || size == 0) return status;
  text.resize(size);
  status = query(arguments..., size, text.data(), nullptr);
  // The size counted the terminating null.
  text.resize(status == CL_SUCCESS ? std::char_traits<char>::length(text.c_str()) : 0);
  return status;
}

// Like read_text(), for a caller that can do without the text. It returns "" if the query fails.
template <class Query, class... Arguments>
std::string query_text(const Query& query, Arguments... arguments) {
  std::string text;
  read_text(text, query, arguments...);
  return text;
}

}  // namespace shim::opencl
