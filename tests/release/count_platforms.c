#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

int main(void) {
  cl_uint count = 0;
  clGetPlatformIDs(0, NULL, &count);
  printf("%u\n", count);
  return 0;
}
