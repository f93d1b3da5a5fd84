// Allocates, pins and frees memory with the CUDA driver.
#include "backends/cuda/memory.hpp"

#include <array>

namespace shim::cuda {
namespace {

// Device memory or pinned host memory. It is made before the driver's allocation, so that a failure leaks neither.
class Allocation final : public backend::Memory {
 public:
  explicit Allocation(const Context& context) : context_(context) {}
  ~Allocation() override {
    if (host != nullptr) {
      context_.destroy(context_.cu.cuMemFreeHost, host);
    } else if (handle != 0) {
      context_.destroy(context_.cu.cuMemFree, handle);
    }
  }

 private:
  const Context& context_;
};

// Keeps the caller's pageable memory pinned, and mapped for kernels.
class HostRegistration final : public backend::Memory {
 public:
  HostRegistration(const Context& context, void* memory, uint64_t size) : context_(context), memory_(memory) {
    context.call(context.cu.cuMemHostRegister, memory, size, unsigned{CU_MEMHOSTREGISTER_DEVICEMAP});
  }
  ~HostRegistration() override { context_.destroy(context_.cu.cuMemHostUnregister, memory_); }

 private:
  const Context& context_;
  void* memory_;
};

// What the driver knows of an address.
struct PointerInfo {
  bool is_known() const { return memory_type != 0; }  // pageable memory is not

  unsigned memory_type = 0;
  int device = 0;
  CUdeviceptr start = 0;  // of the allocation, or of the reserved range, that it lies in
  size_t size = 0;
};

// For an unknown address cuPointerGetAttribute would return an error, which compute-sanitizer reports.
PointerInfo info_of(const Context& context, CUdeviceptr address) {
  PointerInfo info;
  std::array<int, 4> attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, 4> values{&info.memory_type, &info.device, &info.start, &info.size};
  context.call(context.cu.cuPointerGetAttributes, unsigned(attributes.size()), attributes.data(), values.data(),
               address);
  return info;
}

}  // namespace

std::unique_ptr<backend::Memory> allocate(const Context& context, uint64_t size) {
  auto memory = std::make_unique<Allocation>(context);
  const ScopedContext scope(context);
  CUdeviceptr address = 0;
  context.call(context.cu.cuMemAlloc, &address, size);
  memory->handle = address;
  return memory;
}

std::unique_ptr<backend::Memory> allocate_pinned(const Context& context, uint64_t size) {
  auto memory = std::make_unique<Allocation>(context);
  const ScopedContext scope(context);
  void* address = nullptr;
  constexpr unsigned kFlags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
  context.call(context.cu.cuMemHostAlloc, &address, size, kFlags);
  memory->host = static_cast<std::byte*>(address);
  memory->handle = reinterpret_cast<uint64_t>(address);  // with unified addressing, kernels use the same address
  return memory;
}

// The memory may span several allocations, so then only its first and last bytes can be checked.
void check_address(const Context& context, uint64_t address, uint64_t size, bool is_captured) {
  if (!context.cu.cuPointerGetAttributes) return;
  const uint64_t last = address + size - 1;
  for (const uint64_t byte : {address, last}) {
    const PointerInfo info = info_of(context, byte);
    // The driver does not know what cuMemAllocAsync has allocated in a capture until the graph runs.
    const bool is_unknown = !info.is_known() && !is_captured;
    const bool wraps_around = last < address;
    if (is_unknown || wraps_around) {
      fail(Status::invalid_argument, "the {} bytes at {:#x} are not all CUDA memory", size, address);
    }
    if (info.is_known() && info.device != context.device) {
      fail(Status::invalid_argument, "the memory at {:#x} belongs to another device, cuda:{}", address, info.device);
    }
    if (last - info.start < info.size) return;
  }
}

std::unique_ptr<backend::Memory> wrap_memory(const Context& context, uint64_t address, uint64_t size) {
  check_address(context, address, size, /*is_captured=*/false);
  auto memory = std::make_unique<backend::Memory>();
  memory->handle = address;
  return memory;
}

std::unique_ptr<backend::Memory> pin(const Context& context, void* host, uint64_t size) {
  const Driver& cu = context.cu;
  // The destructor needs this function, and cannot report that it is missing.
  if (!cu.cuMemHostUnregister) context.fail_for_missing(cu.cuMemHostUnregister);
  const ScopedContext scope(context);
  auto memory = std::make_unique<HostRegistration>(context, host, size);
  CUdeviceptr address = 0;
  context.call(cu.cuMemHostGetDevicePointer, &address, host, 0U);
  memory->handle = address;
  return memory;
}

bool is_pinned(const Context& context, const void* host) {
  return context.cu.cuPointerGetAttributes && info_of(context, reinterpret_cast<CUdeviceptr>(host)).is_known();
}

}  // namespace shim::cuda
