// The kernels of portable.cl, which says what they are for.

static __device__ size_t item() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

extern "C" {

__global__ void saxpy(float factor, const float* source, float* target) { target[item()] += factor * source[item()]; }

__global__ void advance(unsigned* state, unsigned term) { state[item()] = state[item()] * 31 + term; }

__global__ void add_to_bytes(unsigned char* bytes, unsigned char amount) { bytes[item()] += amount; }

__global__ void census(unsigned* visits, unsigned* sizes) {
  const unsigned width = gridDim.x * blockDim.x, height = gridDim.y * blockDim.y, depth = gridDim.z * blockDim.z;
  const size_t y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  const size_t i = (z * height + y) * width + item();
  atomicAdd(&visits[i], 1);
  if (i != 0) return;
  const unsigned all[] = {width, height, depth, blockDim.x, blockDim.y, blockDim.z};
  for (int k = 0; k < 6; ++k) sizes[k] = all[k];
}

__global__ void milestones(unsigned long long* marks) {
  const size_t i = item();
  if ((i & 0xfffffff) == 0xfffffff) marks[i >> 28] = i;
}

__global__ void reverse_groups(int* values) {
  __shared__ int tile[8];
  tile[threadIdx.x] = values[item()];
  __syncthreads();
  values[item()] = tile[7 - threadIdx.x];
}

__global__ void carry(const unsigned char* source, unsigned char* target, unsigned count) {
#pragma unroll 1
  for (unsigned i = 0; i < count; ++i) target[i] = source[i] + 1;
}

__global__ void sum(const int* values, int count, long long* total) {
#pragma unroll 1
  for (int i = 0; i < count; ++i) *total += values[i];
}

__global__ void is_null(const int* pointer, int* answer) { *answer = pointer == nullptr; }

__global__ void low_bits(const char* first, char* second) {
  second[0] = size_t(first) % 16;
  second[1] = size_t(second) % 16;
}

__global__ void divide(int* values, int divisor) { values[item()] /= divisor; }

__global__ void poke(unsigned char* bytes, unsigned long long index, unsigned char value) { bytes[index] = value; }
}
