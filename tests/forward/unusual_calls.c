// Passes a float and a large struct by value, and calls a function whose name depends on the default stream.
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

int main(void) {
  CUipcEventHandle handle = {{0}};
  CUevent event = NULL;
  handle.reserved[63] = 42;
  return cuParamSetf(NULL, 8, 2.5F) != CUDA_ERROR_INVALID_HANDLE ||
         cuIpcOpenEventHandle(&event, handle) != CUDA_SUCCESS || cuStreamQuery(NULL) != CUDA_SUCCESS;
}
