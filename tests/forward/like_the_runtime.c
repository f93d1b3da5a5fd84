/* Uses the fake driver as the CUDA runtime uses the real one, with every function from cuGetProcAddress:
 * like_the_runtime LIBCUDA [profile | wait | broken] */
#include <cupti.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char kPtx[] =
    ".version 8.0\n.visible .entry plain(.param .f32 step, .param .u64 total, .param .u32 us) {}\n";

static __typeof__(&cuGetProcAddress) get_address;

static void* look_up(const char* name, int version, cuuint64_t flags) {
  void* address = NULL;
  get_address(name, &address, version, flags, NULL);
  return address;
}

/* cuda.h turns a name into that of its newest version, but not inside a string. */
#define CU(function) ((__typeof__(&function))look_up(#function, 13000, 0))
#define CUPTI(function) ((__typeof__(&function))dlsym(dlopen("libcupti.so.13", RTLD_NOW), #function))

static CUstream stream;
static CUfunction plain, templated, slow;
static float step = 2.5F, *total;
static int microseconds, profiled;
static void* arguments[] = {&step, &total, &microseconds};

static void launch(CUfunction kernel, int duration, CUstream on) {
  microseconds = duration;
  CU(cuLaunchKernel)(kernel, 4, 1, 1, 32, 1, 1, 0, on, arguments, NULL);
}

static void allocate_and_copy(void) {
  static char pageable[4000];
  CUdeviceptr kept = 0, freed = 0;
  void* pinned = NULL;
  CU(cuMemAllocAsync)(&kept, 4000, stream);
  CU(cuMemAllocAsync)(&freed, 1000, stream);
  CU(cuMemFreeAsync)(freed, stream);
  CU(cuMemAllocAsync)(&freed, (size_t)1 << 40, stream);
  CU(cuMemAllocHost)(&pinned, 2000);
  CU(cuMemcpyAsync)(kept, (CUdeviceptr)pageable, 4000, stream);
  CU(cuMemcpyAsync)(kept, (CUdeviceptr)pinned, 2000, stream);
  CU(cuMemFreeHost)(pinned);
  total = (float*)kept;

  /* Both handles are released, but only the first is unmapped. */
  for (size_t size = 65536; size <= 131072; size *= 2) {
    CUmemGenericAllocationHandle handle = 0;
    CU(cuMemCreate)(&handle, size, NULL, 0);
    CU(cuMemMap)(size << 20, size, 0, handle, 0);
    CU(cuMemRelease)(handle);
  }
  CU(cuMemUnmap)((size_t)65536 << 20, 65536);
}

static void launch_in_every_way(void) {
  for (int round = 0; round < 100; ++round) launch(plain, 10, NULL);
  launch(slow, 5000, stream);
  launch(NULL, 0, stream);
  microseconds = 20;
  const CUlaunchConfig config = {8, 1, 1, 64, 1, 1, 0, stream, NULL, 0};
  CU(cuLaunchKernelEx)(&config, templated, arguments, NULL);
  CU(cuLaunchCooperativeKernel)(templated, 1, 1, 1, 1, 1, 1, 0, stream, arguments);
  const __typeof__(&cuLaunchKernel) on_own_stream =
      look_up("cuLaunchKernel", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  on_own_stream(templated, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);

  /* During the capture, another stream has enough launches to make the trace look at its events. */
  CUgraph graph = NULL;
  CUgraphExec executable = NULL;
  CU(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  for (int round = 0; round < 2; ++round) launch(templated, 20, stream);
  for (int round = 0; round < 100; ++round) launch(plain, 10, NULL);
  CU(cuStreamEndCapture)(stream, &graph);
  CU(cuGraphInstantiateWithFlags)(&executable, graph, 0);
  for (int round = 0; round < 3; ++round) CU(cuGraphLaunch)(executable, stream);
}

static void request(uint8_t** buffer, size_t* size, size_t* max_records) {
  *size = 1 << 16;
  *buffer = malloc(*size);
}

static void complete(CUcontext context, uint32_t stream_id, uint8_t* buffer, size_t size, size_t used) {
  CUpti_Activity* record = NULL;
  while (CUPTI(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS) ++profiled;
  free(buffer);
}

static void profile_seven_kernels(void) {
  CUPTI(cuptiActivityRegisterCallbacks)(request, complete);
  CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  for (int round = 0; round < 7; ++round) launch(slow, 1000, stream);
  CU(cuMemcpyAsync)((CUdeviceptr)(total + 1), (CUdeviceptr)&step, sizeof step, stream);
  CUPTI(cuptiActivityFlushAll)(0);
  printf("profiled %d\n", profiled);
}

int main(int count, char** words) {
  const char* mode = count > 2 ? words[2] : "";
  get_address = dlsym(dlopen(words[1], RTLD_NOW), "cuGetProcAddress_v2");
  get_address = CU(cuGetProcAddress);
  CU(cuInit)(0);
  CU(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING);
  CUmodule module = NULL;
  CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
  void* level = (void*)3;
  if (strcmp(mode, "broken") == 0) CU(cuModuleLoadDataEx)(&module, ".version 8.0\nnonsense", 0, NULL, NULL);
  CU(cuModuleLoadDataEx)(&module, kPtx, 1, &option, &level);
  CU(cuModuleGetFunction)(&plain, module, "plain");
  CU(cuModuleGetFunction)(&templated, module, "_ZN5maths3addIfEEvT_PS1_i");
  CU(cuModuleGetFunction)(&slow, module, "_Z4slowfPfi");

  allocate_and_copy();
  launch_in_every_way();
  if (strcmp(mode, "profile") == 0) profile_seven_kernels();
  CUdevice device = 0;
  CU(cuCtxGetDevice)(&device);
  CU(cuStreamQuery)(stream);
  CU(cuStreamSynchronize)(stream);

  int (*const unknown_function)(void) = look_up("cuFromTheFuture", 99000, 0);
  int (*const unknown_version)(void) = look_up("cuStreamQuery", 99000, 0);
  printf("%g %d %d %d\n", *total, unknown_function(), unknown_version(), look_up("cuAbsent", 13000, 0) == NULL);
  fflush(stdout);
  while (strcmp(mode, "wait") == 0) pause();
}
