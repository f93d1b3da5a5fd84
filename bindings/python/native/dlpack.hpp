// Reads a DLPack capsule of either kind.
#pragma once

#include "core.hpp"
#include "dlpack_1.hpp"

namespace python {

struct CapsuleContents {
  const DLTensor& tensor;  // it lasts as long as the capsule
  bool is_read_only;
};

// Raises BufferError if it is of a later major version. It does not consume the capsule.
CapsuleContents read_capsule(PyObject* capsule);

// A new capsule that owns the tensor, or null.
PyObject* capsule_owning(dlpack::VersionedTensor* tensor);

inline uint64_t address_of(const DLTensor& tensor) {
  return reinterpret_cast<uint64_t>(tensor.data) + tensor.byte_offset;
}

}  // namespace python
