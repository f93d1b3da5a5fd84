// Compiles only if our declarations of DLPack 1.x agree with its own header.
#include <cstddef>
#include <type_traits>

#include "bindings/python/native/dlpack_1.hpp"

namespace python::dlpack {

#define CHECK_SIZE(Ours, Theirs) static_assert(sizeof(Ours) == sizeof(Theirs), "differs: " #Theirs);
#define CHECK_FIELD(Ours, ours, Theirs, theirs)                                                                     \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && sizeof(Ours{}.ours) == sizeof(Theirs{}.theirs), \
                "differs: " #ours);
#define CHECK_TENSOR(field) CHECK_FIELD(VersionedTensor, field, DLManagedTensorVersioned, field)
#define CHECK_TYPE(Ours, Theirs, name) static_assert(std::is_same_v<Ours, Theirs>, "differs: " #name);
#define CHECK_FUNCTION(field)                                 \
  CHECK_FIELD(ExchangeTable, field, DLPackExchangeAPI, field) \
  CHECK_TYPE(decltype(ExchangeTable::field), decltype(DLPackExchangeAPI::field), field)

static_assert(kVersion.major == DLPACK_MAJOR_VERSION && kVersion.minor <= DLPACK_MINOR_VERSION, "differs: kVersion");
static_assert(kReadOnly == DLPACK_FLAG_BITMASK_READ_ONLY, "differs: kReadOnly");
static_assert(kIsCopied == DLPACK_FLAG_BITMASK_IS_COPIED, "differs: kIsCopied");

CHECK_FIELD(Version, major, DLPackVersion, major)
CHECK_FIELD(Version, minor, DLPackVersion, minor)
CHECK_SIZE(VersionedTensor, DLManagedTensorVersioned)
CHECK_TENSOR(version)
CHECK_TENSOR(manager_ctx)
CHECK_TENSOR(deleter)
CHECK_TENSOR(flags)
CHECK_TENSOR(dl_tensor)
CHECK_SIZE(ExchangeTable, DLPackExchangeAPI)
CHECK_FIELD(ExchangeTable, version, DLPackExchangeAPI, header.version)
CHECK_FIELD(ExchangeTable, prev_api, DLPackExchangeAPI, header.prev_api)
CHECK_FIELD(ExchangeTable, managed_tensor_from_py_object_no_sync, DLPackExchangeAPI,
            managed_tensor_from_py_object_no_sync)
CHECK_FUNCTION(dltensor_from_py_object_no_sync)
CHECK_FUNCTION(current_work_stream)

}  // namespace python::dlpack
