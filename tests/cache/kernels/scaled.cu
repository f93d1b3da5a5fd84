#include "factor.h"

struct Shift {
  char tag;
  long long offset;
};

extern "C" __global__ void scale(short times, Shift shift, int* values) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  values[index] = values[index] * FACTOR * times + shift.offset;
}
