// The packed call: one synchronous launch whose arguments are a block of bytes and a list of host objects. It is for
// JIT compilers. transfer/host_arguments.hpp moves the objects.
#pragma once

#include "runtime/kernel.hpp"

namespace shim::runtime {

// The fields of gpushim_object.
struct CallObject {
  // Whether the application's garbage collector may move it. It then has `acquire` and `release` in place of `memory`.
  bool is_movable() const { return acquire != nullptr; }

  uint64_t offset = 0;
  const Buffer* buffer = nullptr;
  bool read = false, written = false;
  void* memory = nullptr;
  uint64_t size = 0;
  void* (*acquire)(void* user) = nullptr;
  void (*release)(void* user, void* memory, uint32_t written) = nullptr;
  void* user = nullptr;
};

// As gpushim_reference.
struct Reference {
  int64_t object;
  uint64_t offset;
};

// The fields of gpushim_packed_call.
struct PackedCall {
  const Kernel& kernel;
  Queue* queue;
  const Range& range;
  std::span<const std::byte> parameters;
  std::vector<CallObject> objects;
  std::span<std::byte> result;
  bool returns_pointer;
};

void run_packed_call(const PackedCall& packed);

}  // namespace shim::runtime
