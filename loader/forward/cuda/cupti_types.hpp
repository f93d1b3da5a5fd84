// The little of CUPTI's activity API that the trace uses. The tests check it against NVIDIA's header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shim::forward::cupti {

// CUpti_ActivityKind
inline constexpr int kCopyRecord = 1, kFillRecord = 2, kKernelRecord = 10, kPeerCopyRecord = 22;
// CUpti_ActivityMemcpyKind. An array is on the device.
inline constexpr int kHostToDevice = 1, kDeviceToHost = 2, kHostToArray = 3, kArrayToHost = 4, kHostToHost = 9,
                     kPeerToPeer = 10;
// CUpti_ActivityMemoryKind
inline constexpr int kPageable = 1, kPinned = 2;
// CUpti_ActivityFlag
inline constexpr uint32_t kForcedFlush = 1;

// Each release of CUPTI adds fields at the end of its records. These first fields are the same from 11.8 to 13.5.

struct KernelRecord {
  int kind;
  uint32_t unused_1[3];
  uint64_t start, end;  // both are 0 if the kernel had not finished when its buffer was flushed
  uint64_t unused_2;
  uint32_t device, context, stream;
  uint32_t unused_3[13];
  const char* name;
};

// For a copy or a fill. A fill has its value in place of the three kinds.
struct MemoryRecord {
  int kind;
  uint8_t copy_kind, source_kind, destination_kind, flags;
  uint64_t bytes, start, end;
  uint32_t device, context, stream;
};

using RequestBuffer = void (*)(uint8_t** buffer, size_t* size, size_t* max_records);
using CompleteBuffer = void (*)(void* context, uint32_t stream, uint8_t* buffer, size_t size, size_t used_size);

// Each returns a CUptiResult, which is 0 for success.
struct Functions {
  int (*cuptiGetResultString)(int result, const char** text);
  int (*cuptiGetTimestamp)(uint64_t* nanoseconds);
  int (*cuptiActivityRegisterCallbacks)(RequestBuffer request, CompleteBuffer complete);
  int (*cuptiActivityEnable)(int kind);
  int (*cuptiActivityDisable)(int kind);
  int (*cuptiActivityFlushAll)(uint32_t flag);
  int (*cuptiActivityGetNextRecord)(uint8_t* buffer, size_t used_size, void** record);
};

}  // namespace shim::forward::cupti
