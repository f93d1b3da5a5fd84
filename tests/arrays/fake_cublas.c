/* A cuBLAS that has no memory for its first FAKE_CUBLAS_REFUSALS handles, and whose products do nothing. */
#include <stdlib.h>

enum { kSuccess = 0, kAllocFailed = 3 };

int cublasGetProperty(int type, int* value) {
  *value = type == 0 ? 12 : 0;
  return kSuccess;
}

int cublasCreate_v2(void** handle) {
  static int calls = 0;
  ++calls;
  *handle = &calls;
  return calls <= atoi(getenv("FAKE_CUBLAS_REFUSALS")) ? kAllocFailed : kSuccess;
}

int cublasSetStream_v2(void) { return kSuccess; }
int cublasSgemm_v2(void) { return kSuccess; }
int cublasDgemm_v2(void) { return kSuccess; }
