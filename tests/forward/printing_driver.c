// A libcuda with the functions that unusual_calls.c needs. Each prints its name and its arguments.
#include <stdio.h>

typedef struct {
  char bytes[64];
} Handle;

int cuInit(unsigned flags) { return (int)flags; }

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}

int cuParamSetf(void* function, int offset, float value) {
  printf("cuParamSetf %d %d %g\n", function == NULL, offset, value);
  return 400;
}

int cuIpcOpenEventHandle(void** event, Handle handle) {
  printf("cuIpcOpenEventHandle %d %d\n", *event == NULL, handle.bytes[63]);
  return 0;
}

int cuStreamQuery(void* stream) { return printf("cuStreamQuery %d\n", stream == NULL) < 0; }

int cuStreamQuery_ptsz(void* stream) { return printf("cuStreamQuery_ptsz %d\n", stream == NULL) < 0; }
