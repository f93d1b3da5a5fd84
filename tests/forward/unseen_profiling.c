/* Prints all that a program can learn about the profiling of its queues, and makes some mistakes. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include <stdio.h>

static cl_context context;
static cl_mem buffer;

static void examine(cl_command_queue queue) {
  cl_command_queue_properties flags = 0;
  cl_queue_properties list[8] = {0};
  size_t size = 0;
  clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
  clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size);
  const cl_int listed = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, size, list, NULL);
  printf("flags %d, list of %zu: %d %d, status %d; ", (int)flags, size, (int)list[0], (int)list[1], listed);

  /* The command is held back, so that the count of references is steady. */
  const int pattern = 7;
  cl_event gate = clCreateUserEvent(context, NULL), event = NULL;
  cl_uint references = 0;
  cl_ulong time = 0;
  clEnqueueFillBuffer(queue, buffer, &pattern, sizeof pattern, 0, 4096, 1, &gate, &event);
  clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clWaitForEvents(1, &event);
  printf("%u references, profiling %d\n", references,
         clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
  clReleaseEvent(event);
  clReleaseEvent(gate);
  clReleaseCommandQueue(queue);
}

static void copy_from_mapped_memory(cl_command_queue queue) {
  cl_mem staging = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 4096, NULL, NULL);
  char* mapped = clEnqueueMapBuffer(queue, staging, CL_TRUE, CL_MAP_WRITE, 0, 4096, 0, NULL, NULL, NULL);
  clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1024, mapped + 16, 0, NULL, NULL);
  clEnqueueUnmapMemObject(queue, staging, mapped, 0, NULL, NULL);
  clFinish(queue);
  clReleaseMemObject(staging);
  clReleaseCommandQueue(queue);
}

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);

  const cl_queue_properties empty[] = {0};
  const cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  const cl_queue_properties profiled[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  examine(clCreateCommandQueue(context, device, 0, NULL));
  examine(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
  examine(clCreateCommandQueueWithProperties(context, device, empty, NULL));
  examine(clCreateCommandQueueWithProperties(context, device, unordered, NULL));
  examine(clCreateCommandQueueWithProperties(context, device, profiled, NULL));
  copy_from_mapped_memory(clCreateCommandQueue(context, device, 0, NULL));

  clCreateBuffer(context, CL_MEM_READ_WRITE, 0, NULL, NULL);
  const char* source = "kernel void broken() { no_such_name; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  clReleaseProgram(program);

  const clReleaseCommandBufferKHR_fn release =
      clGetExtensionFunctionAddressForPlatform(platform, "clReleaseCommandBufferKHR");
  printf("extension %d\n", release(NULL));
  clReleaseMemObject(buffer);
}
