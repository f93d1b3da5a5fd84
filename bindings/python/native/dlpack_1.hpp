// What DLPack 1.x adds to the header of DLPack 0.6, which is the one that Debian 12 has. tests/declarations checks each
// against the current header.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

namespace python::dlpack {

// DLPackVersion.
struct Version {
  uint32_t major, minor;
};
// The version that gpushim exports. It reads any with this major number.
inline constexpr Version kVersion{1, 0};

// DLPACK_FLAG_BITMASK_READ_ONLY and DLPACK_FLAG_BITMASK_IS_COPIED.
inline constexpr uint64_t kReadOnly = 1, kIsCopied = 2;

// DLManagedTensorVersioned.
struct VersionedTensor {
  Version version;
  void* manager_ctx;
  void (*deleter)(VersionedTensor* self);
  uint64_t flags;
  DLTensor dl_tensor;
};

// DLPackExchangeAPI, with its header in place. Its functions need the GIL, and return 0 or set a Python exception.
struct ExchangeTable {
  Version version;
  const ExchangeTable* prev_api;
  void* managed_tensor_allocator;
  int (*managed_tensor_from_py_object_no_sync)(void* object, VersionedTensor** tensor);
  void* managed_tensor_to_py_object_no_sync;
  int (*dltensor_from_py_object_no_sync)(void* object, DLTensor* tensor);  // may be null
  int (*current_work_stream)(DLDeviceType device_type, int32_t device_id, void** stream);
};

// The names of capsules that nobody has consumed yet.
inline constexpr const char *kPlainCapsule = "dltensor", *kVersionedCapsule = "dltensor_versioned";
inline constexpr const char* kTableCapsule = "dlpack_exchange_api";

}  // namespace python::dlpack
