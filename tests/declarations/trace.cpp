// Compiles only if what the trace assumes of CUPTI, and the driver calls that it makes itself, agree with NVIDIA's
// headers.
#include "loader/forward/cuda/cupti_types.hpp"
#include "loader/forward/cuda/queries.hpp"

// NVIDIA's headers come after ours, because some of their macros have the names of our constants.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier): NVIDIA's name
#include <cupti_activity.h>

#include "signature_check.hpp"

template <>
struct AsListed<CUkernel> {
  using Type = CUfunction;
};

namespace shim::forward::cuda {
#define CHECK_QUERY(name, parameters) CHECK_SYMBOL(name, int parameters)
GPUSHIM_CUDA_QUERIES(CHECK_QUERY)
}  // namespace shim::forward::cuda

namespace shim::forward::cupti {

#define CHECK_VALUE(ours, theirs) static_assert(int(ours) == int(theirs), "differs: " #ours);
CHECK_VALUE(kCopyRecord, CUPTI_ACTIVITY_KIND_MEMCPY)
CHECK_VALUE(kFillRecord, CUPTI_ACTIVITY_KIND_MEMSET)
CHECK_VALUE(kKernelRecord, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
CHECK_VALUE(kPeerCopyRecord, CUPTI_ACTIVITY_KIND_MEMCPY2)
CHECK_VALUE(kHostToDevice, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD)
CHECK_VALUE(kDeviceToHost, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH)
CHECK_VALUE(kHostToArray, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA)
CHECK_VALUE(kArrayToHost, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH)
CHECK_VALUE(kHostToHost, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH)
CHECK_VALUE(kPeerToPeer, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP)
CHECK_VALUE(kPageable, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
CHECK_VALUE(kPinned, CUPTI_ACTIVITY_MEMORY_KIND_PINNED)
CHECK_VALUE(kForcedFlush, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)

#define CHECK_FIELD(Ours, ours, Theirs, theirs)                                                                   \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && sizeof(Ours::ours) == sizeof(Theirs::theirs), \
                "differs: " #theirs);
#define CHECK_RECORD(Ours, Theirs)        \
  CHECK_FIELD(Ours, start, Theirs, start) \
  CHECK_FIELD(Ours, end, Theirs, end)     \
  CHECK_FIELD(Ours, device, Theirs, deviceId) CHECK_FIELD(Ours, stream, Theirs, streamId)

CHECK_RECORD(KernelRecord, CUpti_ActivityKernel10)
CHECK_FIELD(KernelRecord, name, CUpti_ActivityKernel10, name)
CHECK_RECORD(MemoryRecord, CUpti_ActivityMemcpy6)
CHECK_FIELD(MemoryRecord, copy_kind, CUpti_ActivityMemcpy6, copyKind)
CHECK_FIELD(MemoryRecord, source_kind, CUpti_ActivityMemcpy6, srcKind)
CHECK_FIELD(MemoryRecord, destination_kind, CUpti_ActivityMemcpy6, dstKind)
CHECK_FIELD(MemoryRecord, bytes, CUpti_ActivityMemcpy6, bytes)
CHECK_RECORD(MemoryRecord, CUpti_ActivityMemcpyPtoP4)
CHECK_FIELD(MemoryRecord, copy_kind, CUpti_ActivityMemcpyPtoP4, copyKind)
CHECK_FIELD(MemoryRecord, bytes, CUpti_ActivityMemcpyPtoP4, bytes)
CHECK_RECORD(MemoryRecord, CUpti_ActivityMemset4)
CHECK_FIELD(MemoryRecord, bytes, CUpti_ActivityMemset4, bytes)

}  // namespace shim::forward::cupti
