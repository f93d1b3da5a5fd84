// A program for the CUDA runtime, with each way to launch and to allocate.
#include <cooperative_groups.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                  \
  if (const cudaError_t status = call; status != cudaSuccess) {      \
    std::printf("%s: %s\n", #call, cudaGetErrorString(status));      \
    std::exit(1);                                                    \
  }

constexpr int kCount = 1 << 20, kBlock = 256, kGrid = kCount / kBlock;

namespace maths {
template <class T>
__global__ void scale(T factor, T* values, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= factor;
}
}  // namespace maths

__global__ void add_one(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

__global__ void in_graph(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 2; }

__global__ void together(float* values) {
  cooperative_groups::this_grid().sync();
  if (blockIdx.x + threadIdx.x == 0) values[1] += 100;
}

__global__ void spin(long long nanoseconds) {
  long long start = 0, now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  while (now - start < nanoseconds) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
}

int main() {
  std::vector<float> pageable(kCount, 1);
  float *values = nullptr, *pinned = nullptr;
  void* leaked = nullptr;
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMalloc(&values, kCount * sizeof(float)));
  CHECK(cudaMallocHost(&pinned, kCount * sizeof(float)));
  CHECK(cudaMallocAsync(&leaked, 12345, stream));
  CHECK(cudaMemcpy(values, pageable.data(), kCount * sizeof(float), cudaMemcpyHostToDevice));

  for (int round = 0; round < 200; ++round) add_one<<<kGrid, kBlock>>>(values);
  CHECK(cudaDeviceSynchronize());
  maths::scale<<<kGrid, kBlock, 0, stream>>>(2.5F, values, kCount);

  cudaLaunchConfig_t config{};
  config.gridDim = kGrid;
  config.blockDim = kBlock;
  config.stream = stream;
  cudaLaunchAttribute priority{};
  priority.id = cudaLaunchAttributePriority;
  config.attrs = &priority;
  config.numAttrs = 1;
  CHECK(cudaLaunchKernelEx(&config, maths::scale<float>, -2.0F, values, kCount));
  void* arguments[] = {&values};
  CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(together), 2, 32, arguments, 0, stream));

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int round = 0; round < 3; ++round) in_graph<<<kGrid, kBlock, 0, stream>>>(values);
  CHECK(cudaStreamEndCapture(stream, &graph));
  size_t nodes = 0;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  for (int round = 0; round < 5; ++round) CHECK(cudaGraphLaunch(executable, stream));

  spin<<<1, 1, 0, stream>>>(20'000'000);
  CHECK(cudaMemcpyAsync(pinned, values, kCount * sizeof(float), cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
  void* too_much = nullptr;
  const cudaError_t refused = cudaMalloc(&too_much, size_t{1} << 50);
  std::printf("%g %g, %zu nodes, %s\n", pinned[0], pinned[1], nodes, cudaGetErrorName(refused));

  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaFree(values));
  CHECK(cudaFreeHost(pinned));
  CHECK(cudaStreamDestroy(stream));
  // A reset destroys the trace's events too.
  if (std::getenv("RESET_DEVICE") == nullptr) return 0;
  CHECK(cudaDeviceReset());
  spin<<<1, 1>>>(1000);
  CHECK(cudaDeviceSynchronize());
}
