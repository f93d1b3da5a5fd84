// The fake libcuda's memory, which is the host's heap.
#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <span>

#include "cuda_copies.hpp"

namespace fake::cuda {
namespace {

constexpr size_t kAlignment = 256;

char* bytes_at(Address address) { return reinterpret_cast<char*>(address); }

Status allocate(Address* address, size_t size, bool pinned) {
  if (size == 0) return kInvalidValue;
  if (size > capacity() - (pinned ? 0 : current()->allocated)) return kOutOfMemory;
  *address = Address(::operator new(size, std::align_val_t(kAlignment)));
  std::memset(bytes_at(*address), 0xcd, size);
  state().allocations[*address] = {current(), size, pinned};
  ++live(kMemory);
  if (!pinned) current()->allocated += size;
  return kSuccess;
}

Status release(Address address, bool pinned) {
  const auto found = state().allocations.find(address);
  if (found == state().allocations.end() || found->second.pinned != pinned)
    abort_on_misuse("there is no such allocation");
  const size_t size = checked(&found->second).size;
  if (!pinned) current()->allocated -= size;
  ::operator delete(bytes_at(address), std::align_val_t(kAlignment));
  state().allocations.erase(found);
  --live(kMemory);
  return kSuccess;
}

// Queued work looks its memory up when it runs, and so finds out if that was freed in the meantime.
char* allocated(Address address, size_t size) {
  if (allocation_of(address, size) == nullptr) abort_on_misuse("a copy or fill uses memory that is not allocated");
  return bytes_at(address);
}

template <class Word>
int fill(const char* function, Address to, Word word, size_t count, Stream* stream) {
  return call(function, Requires::context, [&]() -> int {
    if (to % sizeof word != 0) return kInvalidValue;
    return submit(stream, [=] {
      std::fill_n(reinterpret_cast<Word*>(allocated(to, count * sizeof word)), count, word);
      return kSuccess;
    });
  });
}

}  // namespace

const Allocation* allocation_of(Address address, size_t size) {
  auto found = state().allocations.upper_bound(address);
  if (found == state().allocations.begin()) return nullptr;
  --found;
  return address + size <= found->first + found->second.size ? &found->second : nullptr;
}

FAKE_EXPORT int cuMemGetInfo_v2(size_t* free, size_t* total) {
  return call(__func__, Requires::context, [&] {
    *total = capacity();
    *free = capacity() - current()->allocated;
    return kSuccess;
  });
}

// Real drivers export this too, for programs from before CUDA 3.2.
FAKE_EXPORT int cuMemAlloc(unsigned* /*address*/, unsigned /*size*/) {
  return call(__func__, Requires::nothing,
              []() -> int { abort_on_misuse("this takes 32-bit sizes, and must never be called"); });
}

FAKE_EXPORT int cuMemAlloc_v2(Address* address, size_t size) {
  return call(__func__, Requires::context, [&] { return allocate(address, size, false); });
}

FAKE_EXPORT int cuMemFree_v2(Address address) {
  return call(__func__, Requires::context_to_clean_up, [&] { return release(address, false); });
}

FAKE_EXPORT int cuMemHostAlloc(void** pointer, size_t size, unsigned /*flags*/) {
  return call(__func__, Requires::context, [&] {
    Address address = 0;
    const Status status = allocate(&address, size, true);
    *pointer = bytes_at(address);
    return status;
  });
}

FAKE_EXPORT int cuMemFreeHost(void* pointer) {
  return call(__func__, Requires::context_to_clean_up, [&] { return release(Address(pointer), true); });
}

FAKE_EXPORT int cuMemHostRegister_v2(void* pointer, size_t size, unsigned /*flags*/) {
  return call(__func__, Requires::context, [&]() -> int {
    constexpr int kAlreadyRegistered = 712;
    if (allocation_of(Address(pointer), 1) != nullptr) return kAlreadyRegistered;
    state().allocations[Address(pointer)] = {current(), size, true};
    return kSuccess;
  });
}

FAKE_EXPORT int cuMemHostUnregister(void* pointer) {
  return call(__func__, Requires::context_to_clean_up, [&] {
    if (state().allocations.erase(Address(pointer)) == 0) abort_on_misuse("that memory is not registered");
    return kSuccess;
  });
}

FAKE_EXPORT int cuMemHostGetDevicePointer_v2(Address* address, void* pointer, unsigned /*flags*/) {
  return call(__func__, Requires::context, [&] {
    *address = Address(pointer);
    return allocation_of(*address, 1) != nullptr ? kSuccess : kInvalidValue;
  });
}

// For an unknown address the real one leaves the range alone.
FAKE_EXPORT int cuPointerGetAttributes(unsigned count, const int* attributes, void** values, Address address) {
  return call(__func__, Requires::init, [&] {
    constexpr std::array<int, 4> kTypeDeviceStartAndSize{2, 9, 11, 12};
    constexpr int kHost = 1, kDevice = 2, kNoDevice = -2;
    if (!std::ranges::equal(std::span(attributes, count), kTypeDeviceStartAndSize)) return kInvalidValue;
    *static_cast<int*>(values[0]) = 0;
    *static_cast<int*>(values[1]) = kNoDevice;
    if (const Allocation* allocation = allocation_of(address, 1)) {
      *static_cast<int*>(values[0]) = allocation->pinned ? kHost : kDevice;
      *static_cast<int*>(values[1]) = allocation->context->device;
      *static_cast<Address*>(values[2]) = std::prev(state().allocations.upper_bound(address))->first;
      *static_cast<size_t*>(values[3]) = allocation->size;
    }
    return kSuccess;
  });
}

FAKE_EXPORT int cuMemcpyHtoDAsync_v2(Address to, const char* from, size_t size, Stream* stream) {
  return call(__func__, Requires::context, [&] {
    return submit(stream, [=] {
      std::memcpy(allocated(to, size), from, size);
      return kSuccess;
    });
  });
}

FAKE_EXPORT int cuMemcpyDtoHAsync_v2(void* to, Address from, size_t size, Stream* stream) {
  return call(__func__, Requires::context, [&] {
    return submit(stream, [=] {
      std::memcpy(to, allocated(from, size), size);
      return kSuccess;
    });
  });
}

FAKE_EXPORT int cuMemcpyDtoDAsync_v2(Address to, Address from, size_t size, Stream* stream) {
  return call(__func__, Requires::context, [&] {
    if (to < from + size && from < to + size) abort_on_misuse("the ranges overlap");
    return submit(stream, [=] {
      std::memcpy(allocated(to, size), allocated(from, size), size);
      return kSuccess;
    });
  });
}

FAKE_EXPORT int cuMemcpy3DAsync_v2(const Copy* given, Stream* stream) {
  return call(__func__, Requires::context, [&]() -> int {
    if (!given->is_valid()) return kInvalidValue;
    return submit(stream, [copy = *given] { return copy.run(/*is_node=*/false); });
  });
}

FAKE_EXPORT int cuMemsetD8Async(Address to, uint8_t word, size_t count, Stream* stream) {
  return fill(__func__, to, word, count, stream);
}

FAKE_EXPORT int cuMemsetD16Async(Address to, uint16_t word, size_t count, Stream* stream) {
  return fill(__func__, to, word, count, stream);
}

FAKE_EXPORT int cuMemsetD32Async(Address to, uint32_t word, size_t count, Stream* stream) {
  return fill(__func__, to, word, count, stream);
}

FAKE_EXPORT size_t fake_cuda_allocated(int device) {
  const std::lock_guard lock(mutex());
  return state().primaries.at(size_t(device)).allocated;
}

}  // namespace fake::cuda
