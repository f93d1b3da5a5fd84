/* Creates and retains OpenCL objects with functions that gpushim itself never calls, and releases only some. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  const char* source = "kernel void only(void) {}";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  clRetainProgram(program);
  clReleaseProgram(program);

  cl_kernel kernel = NULL;
  cl_uint count = 0;
  clCreateKernelsInProgram(program, 0, NULL, &count);
  clCreateKernelsInProgram(program, count, &kernel, NULL);
  cl_kernel clone = clCloneKernel(kernel, NULL);
  clRetainKernel(clone);
  clReleaseKernel(clone);
  const size_t size = 1;
  cl_event event = NULL;
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
  clEnqueueNDRangeKernel(queue, clone, 1, NULL, &size, NULL, 0, NULL, NULL);

  clReleaseMemObject(clCreateBufferWithProperties(context, NULL, 0, 900, NULL, NULL));
  cl_mem buffer = clCreateBufferWithProperties(context, NULL, 0, 100, NULL, NULL);
  clCreateBufferWithProperties(context, NULL, 0, 0, NULL, NULL); /* fails */
  /* A sub-buffer keeps its parent's memory in use. */
  cl_mem parent = clCreateBuffer(context, 0, 2000, NULL, NULL);
  const cl_buffer_region region = {0, 16};
  cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  clReleaseMemObject(parent);
  clReleaseMemObject(clCreateBuffer(context, 0, 1000, NULL, NULL));
  clReleaseMemObject(part);
  clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, 0, NULL, &event);
  clRetainEvent(event);
  clReleaseEvent(event);
  return clFinish(queue);
}
