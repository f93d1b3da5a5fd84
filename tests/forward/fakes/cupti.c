/* A CUPTI for the fake driver. It fills NVIDIA's own structs, and like the real one it has one user at a time. */
#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "driver.h"

typedef union {
  CUpti_ActivityKernel10 kernel;
  CUpti_ActivityMemcpy6 copy;
} Record;

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static uint8_t* buffer;
static size_t capacity, used;
static uint64_t device_is_free_at;
static int is_enabled[CUPTI_ACTIVITY_KIND_COUNT];

CUptiResult cuptiGetTimestamp(uint64_t* nanoseconds) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  *nanoseconds = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  if (buffer != NULL) complete(NULL, 0, buffer, capacity, used);
  buffer = NULL;
  used = 0;
  return CUPTI_SUCCESS;
}

static void observe(const FakeWork* work) {
  const CUpti_ActivityKind kind =
      work->kernel != NULL ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL : CUPTI_ACTIVITY_KIND_MEMCPY;
  if (!is_enabled[kind]) return;
  size_t max_records = 0;
  if (used + sizeof(Record) > capacity) cuptiActivityFlushAll(0);
  if (buffer == NULL) request(&buffer, &capacity, &max_records);
  Record* record = memset(buffer + used, 0, sizeof(Record));
  used += sizeof(Record);

  uint64_t start = 0;
  cuptiGetTimestamp(&start);
  if (start < device_is_free_at) start = device_is_free_at;
  device_is_free_at = start + work->nanoseconds;
  if (work->kernel != NULL) {
    record->kernel = (CUpti_ActivityKernel10){
        .kind = kind, .start = start, .end = device_is_free_at, .streamId = work->stream, .name = work->kernel};
  } else {
    record->copy = (CUpti_ActivityMemcpy6){
        .kind = kind,
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
        .srcKind = work->is_pinned ? CUPTI_ACTIVITY_MEMORY_KIND_PINNED : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
        .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .bytes = work->bytes,
        .start = start,
        .end = device_is_free_at,
        .streamId = work->stream};
  }
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc new_request,
                                           CUpti_BuffersCallbackCompleteFunc new_complete) {
  if (getenv("FAKE_CUPTI_IS_TAKEN") != NULL) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  if (buffer != NULL) abort(); /* the new user would be handed the old one's buffer */
  request = new_request;
  complete = new_complete;
  *(FakeObserver*)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_observer") = observe;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  is_enabled[kind] = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  is_enabled[kind] = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* given, size_t size, CUpti_Activity** record) {
  uint8_t* next = *record != NULL ? (uint8_t*)*record + sizeof(Record) : given;
  *record = (CUpti_Activity*)next;
  return next < given + size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  *text = "another client has CUPTI";
  return CUPTI_SUCCESS;
}
