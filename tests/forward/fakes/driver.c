/* A libcuda that answers cuGetProcAddress, and enforces the rules of stream capture. It is built with NVIDIA's header.
 *
 * Every kernel takes (float step, float* total, int microseconds). It adds the step to the total, and its time on the
 * device is the last argument. A copy takes a nanosecond a byte. Recording an event takes 1 microsecond. */
#define __CUDA_API_VERSION_INTERNAL /* NOLINT(bugprone-reserved-identifier) */
#include "driver.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMaxNodes = 8, kArenaSize = 1 << 20 };

struct CUfunc_st {
  char* name;
};

typedef struct {
  CUfunction kernel;
  float step, *total;
  int microseconds;
} Launch;

struct CUgraph_st {
  Launch nodes[kMaxNodes];
  int count;
};

struct CUstream_st {
  unsigned id;
  CUgraph capture;
};

struct CUevent_st {
  uint64_t time;
};

FakeObserver fake_observer;
static struct CUstream_st legacy_stream = {7, NULL}, per_thread_stream = {8, NULL};
static uint64_t device_time;
static int captures, kernels_run;
static CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
static char device_memory[kArenaSize], pinned_memory[kArenaSize];
static size_t device_memory_used;

static void refuse(const char* what) {
  fprintf(stderr, "fake driver: %s\n", what);
  abort();
}

__attribute__((destructor)) static void report(void) { fprintf(stderr, "the driver ran %d kernels\n", kernels_run); }

static CUstream stream_of(CUstream stream) {
  if (stream == CU_STREAM_PER_THREAD) return &per_thread_stream;
  return stream != NULL ? stream : &legacy_stream;
}

static int lies_in(const char* arena, CUdeviceptr address) { return address - (CUdeviceptr)arena < kArenaSize; }

static void perform(FakeWork work) {
  device_time += work.nanoseconds;
  if (fake_observer != NULL) fake_observer(&work);
}

static void run(const Launch* launch, CUstream stream) {
  *launch->total += launch->step;
  ++kernels_run;
  perform((FakeWork){launch->kernel->name, 1000 * (uint64_t)launch->microseconds, 0, 0, stream->id});
}

static CUresult launch(CUfunction kernel, CUstream stream, void** arguments) {
  if (kernel == NULL) return CUDA_ERROR_INVALID_HANDLE;
  const Launch made = {kernel, *(float*)arguments[0], *(float**)arguments[1], *(int*)arguments[2]};
  if (stream->capture == NULL) {
    run(&made, stream);
  } else {
    stream->capture->nodes[stream->capture->count++] = made;
  }
  return CUDA_SUCCESS;
}

#define SIZES unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared
#define RETURN_AFTER(statement) \
  {                             \
    statement;                  \
    return CUDA_SUCCESS;        \
  }

/* clang-format off */
CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) RETURN_AFTER(*version = 13000)
CUresult cuCtxGetCurrent(CUcontext* context) RETURN_AFTER(*context = (CUcontext)&device_time)
CUresult cuCtxGetDevice(CUdevice* device) RETURN_AFTER(*device = 0)
CUresult cuStreamSynchronize(CUstream stream) { return CUDA_SUCCESS; }
CUresult cuStreamQuery(CUstream stream) { return CUDA_ERROR_NOT_READY; }
CUresult cuStreamCreate(CUstream* stream, unsigned flags) RETURN_AFTER(*stream = calloc(1, sizeof **stream); (*stream)->id = 13)
CUresult cuMemAllocHost_v2(void** address, size_t size) RETURN_AFTER(*address = pinned_memory)
CUresult cuMemFreeHost(void* address) { return CUDA_SUCCESS; }
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) { return CUDA_SUCCESS; }
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties, unsigned long long flags) RETURN_AFTER(*handle = size)
CUresult cuMemRelease(CUmemGenericAllocationHandle handle) { return CUDA_SUCCESS; }
CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags) { return CUDA_SUCCESS; }
CUresult cuMemUnmap(CUdeviceptr address, size_t size) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* name) RETURN_AFTER(*kernel = malloc(sizeof **kernel); (*kernel)->name = strdup(name))
CUresult cuLaunchKernel(CUfunction kernel, SIZES, CUstream stream, void** arguments, void** extra) { return launch(kernel, stream_of(stream), arguments); }
CUresult cuLaunchKernel_ptsz(CUfunction kernel, SIZES, CUstream stream, void** arguments, void** extra) { return launch(kernel, stream != NULL ? stream : &per_thread_stream, arguments); }
CUresult cuLaunchCooperativeKernel(CUfunction kernel, SIZES, CUstream stream, void** arguments) { return launch(kernel, stream_of(stream), arguments); }
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** arguments, void** extra) { return launch(kernel, stream_of(config->hStream), arguments); }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) RETURN_AFTER(*status = stream_of(stream)->capture != NULL)
CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) RETURN_AFTER(stream->capture = calloc(1, sizeof *stream->capture); ++captures)
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) RETURN_AFTER(*graph = stream->capture; stream->capture = NULL; --captures)
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) RETURN_AFTER(*executable = (CUgraphExec)graph)
CUresult cuEventCreate(CUevent* event, unsigned flags) RETURN_AFTER(*event = calloc(1, sizeof **event))
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) RETURN_AFTER(*milliseconds = (float)((double)(int64_t)(end->time - start->time) / 1e6))
    /* clang-format on */

    CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  if (size > kArenaSize - device_memory_used) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = (CUdeviceptr)(device_memory + device_memory_used);
  device_memory_used += size;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  memcpy((void*)to, (const void*)from, size);
  perform((FakeWork){NULL, size, size, lies_in(pinned_memory, from), stream_of(stream)->id});
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  const int is_known = lies_in(pinned_memory, address) || lies_in(device_memory, address);
  if (attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE || !is_known) return CUDA_ERROR_INVALID_VALUE;
  *(unsigned*)value = lies_in(pinned_memory, address) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* keys, void** values) {
  *module = (CUmodule)image;
  if (strstr(image, "nonsense") == NULL) return CUDA_SUCCESS;
  for (unsigned index = 0; index < count; ++index) {
    if (keys[index] == CU_JIT_ERROR_LOG_BUFFER) sprintf(values[index], "line 2; error : nonsense\nptxas fatal");
  }
  return CUDA_ERROR_INVALID_PTX;
}

CUresult cuFuncGetParamInfo(CUfunction kernel, size_t index, size_t* offset, size_t* size) {
  if (index >= 3) return CUDA_ERROR_INVALID_VALUE;
  *offset = 8 * index;
  *size = index == 1 ? 8 : 4;
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const struct CUgraph_st* graph = (CUgraph)executable;
  for (int index = 0; index < graph->count; ++index) run(&graph->nodes[index], stream_of(stream));
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  const CUstreamCaptureMode before = capture_mode;
  capture_mode = *mode;
  *mode = before;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  if (stream_of(stream)->capture != NULL) refuse("an event was recorded into a capture");
  device_time += 1000;
  event->time = device_time;
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  if (captures > 0 && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED) refuse("a query has invalidated a capture");
  return CUDA_SUCCESS;
}

/* No cuda.h has these two. */
int cuFromTheFuture(void) { return 41; }
int cuStreamQuery_v9(void) { return 42; }

CUresult cuGetProcAddress_v2(const char* name, void** address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
#define BARE(function) \
  { #function, 0, 0, (void*)function }
#define V2(function) \
  { #function, 0, 0, (void*)function##_v2 }
  /* The first that fits is taken. */
  /* clang-format off */
  const struct { const char* name; int since; cuuint64_t flags; void* address; } known[] = {
      {"cuLaunchKernel", 0, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, (void*)cuLaunchKernel_ptsz},
      {"cuStreamQuery", 99000, 0, (void*)cuStreamQuery_v9},
      V2(cuGetProcAddress), V2(cuMemAllocHost), V2(cuStreamBeginCapture), BARE(cuInit), BARE(cuCtxGetDevice),
      BARE(cuStreamCreate), BARE(cuStreamSynchronize), BARE(cuStreamQuery), BARE(cuStreamEndCapture), BARE(cuMemFreeHost),
      BARE(cuMemAllocAsync), BARE(cuMemFreeAsync), BARE(cuMemCreate), BARE(cuMemRelease), BARE(cuMemMap), BARE(cuMemUnmap),
      BARE(cuMemcpyAsync), BARE(cuModuleLoadDataEx), BARE(cuModuleGetFunction), BARE(cuLaunchKernel), BARE(cuLaunchKernelEx),
      BARE(cuLaunchCooperativeKernel), BARE(cuGraphInstantiateWithFlags), BARE(cuGraphLaunch), BARE(cuFromTheFuture)};
  /* clang-format on */
  *address = NULL;
  for (size_t index = 0; index < sizeof known / sizeof *known && *address == NULL; ++index) {
    const int fits = version >= known[index].since && (flags & known[index].flags) == known[index].flags;
    if (fits && strcmp(name, known[index].name) == 0) *address = known[index].address;
  }
  return CUDA_SUCCESS;
}
