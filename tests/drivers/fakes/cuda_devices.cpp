// The fake libcuda's start-up, devices and contexts.
#include <cstdio>

#include "cuda.hpp"

namespace fake::cuda {
namespace {

int on_device(const char* function, int device, const std::function<void()>& body) {
  return call(function, Requires::init, [&] {
    if (size_t(device) >= state().primaries.size()) return kInvalidDevice;
    body();
    return kSuccess;
  });
}

// An attribute that gpushim only passes on is 1000 more than its number, which shows a test what was asked for.
int attribute(int number) {
  switch (number) {
    case 1:  // threads in a block, then along its axes
    case 2:
    case 3: return 1024;
    case 4: return 64;
    case 5: return INT32_MAX;  // blocks along the grid's axes
    case 6:
    case 7: return 65535;
    case 8: return 48 << 10;  // shared memory
    case 9: return 64 << 10;  // constant memory
    case 10: return 32;       // the warp
    case 16: return 4;        // multiprocessors
    case 18:                  // integrated
    case 20: return 0;        // compute mode
    case 75: return architecture() / 10;
    case 76: return architecture() % 10;
    case 97: return 96 << 10;  // shared memory on request
    default: return 1000 + number;
  }
}

int uuid_of(const char* function, unsigned char* uuid, int device) {
  return on_device(function, device, [&] {
    for (int index = 0; index < 16; ++index) uuid[index] = uint8_t(index == 0 ? 0xa0 + device : index);
  });
}

}  // namespace

State& state() {
  static auto& instance = *new State;
  return instance;
}

Context*& current() {
  thread_local Context* context = nullptr;
  return context;
}

size_t capacity() { return size_t(env_number("FAKE_CUDA_MEMORY", 256 << 20)); }

int call(const char* function, Requires requirement, const std::function<int()>& body) {
  const bool fails = should_fail(function);
  const auto lock = enter(function);
  if (fails && requirement != Requires::context_to_clean_up) return int(env_number("FAKE_FAILURE", kOperatingSystem));
  if (is_variant("cuda_stub")) return kStubLibrary;
  if (requirement != Requires::nothing && !state().initialized) return kNotInitialized;
  if (requirement == Requires::nothing || requirement == Requires::init) return body();
  if (current() == nullptr) abort_on_misuse("no context is current");
  if (current() == &state().foreign) abort_on_misuse("the host's own context is current");
  const Status fault = fails ? Status(env_number("FAKE_FAILURE", kOperatingSystem)) : current()->fault;
  if (const Status refusal = check_unsafe_call(function)) return refusal;
  if (fault == kSuccess) return body();
  if (requirement == Requires::context_to_clean_up) body();
  return fault;
}

FAKE_EXPORT int cuInit(unsigned flags) {
  return call(__func__, Requires::nothing, [&]() -> int {
    if (flags != 0) return kInvalidValue;
    if (const auto status = int(env_number("FAKE_CUDA_INIT", 0)); status != 0 || state().initialized) return status;
    for (int device = 0; device < env_number("FAKE_CUDA_DEVICES", 1); ++device) state().primaries.push_back({device});
    state().initialized = true;
    return kSuccess;
  });
}

FAKE_EXPORT int cuDriverGetVersion(int* version) {
  return call(__func__, Requires::nothing, [&] {
    *version = driver_version();
    return kSuccess;
  });
}

FAKE_EXPORT int cuGetErrorString(int status, const char** text) {
  return call(__func__, Requires::nothing, [&] {
    *text = status == kIllegalAddress ? "a kernel went outside its memory" : "the fake driver refused";
    return kSuccess;
  });
}

FAKE_EXPORT int cuDeviceGetCount(int* count) {
  return call(__func__, Requires::init, [&] {
    *count = int(state().primaries.size());
    return kSuccess;
  });
}

FAKE_EXPORT int cuDeviceGet(int* device, int ordinal) {
  return on_device(__func__, ordinal, [&] { *device = ordinal; });
}

FAKE_EXPORT int cuDeviceGetName(char* name, int size, int device) {
  return on_device(__func__, device, [&] { std::snprintf(name, size_t(size), "Fake Card %d", device); });
}

FAKE_EXPORT int cuDeviceGetUuid(unsigned char* uuid, int device) { return uuid_of(__func__, uuid, device); }
FAKE_EXPORT int cuDeviceGetUuid_v2(unsigned char* uuid, int device) { return uuid_of(__func__, uuid, device); }

FAKE_EXPORT int cuDeviceGetAttribute(int* value, int number, int device) {
  return on_device(__func__, device, [&] { *value = attribute(number); });
}

FAKE_EXPORT int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  return on_device(__func__, device, [&] { *bytes = capacity(); });
}

FAKE_EXPORT int cuDevicePrimaryCtxRetain(Context** context, int device) {
  return on_device(__func__, device, [&] { *context = &state().primaries[size_t(device)]; });
}

FAKE_EXPORT int cuCtxGetCurrent(Context** context) {
  return call(__func__, Requires::init, [&] {
    *context = current();
    return kSuccess;
  });
}

FAKE_EXPORT int cuCtxSetCurrent(Context* context) {
  return call(__func__, Requires::init, [&] {
    current() = context;
    return kSuccess;
  });
}

// These came with CUDA 12 and 13, and have another ABI than their plain names.
FAKE_EXPORT int cuGraphAddKernelNode_v2() { abort_on_misuse("this takes another struct, and must never be called"); }
FAKE_EXPORT int cuGraphExecKernelNodeSetParams_v2() {
  abort_on_misuse("this takes another struct, and must never be called");
}
FAKE_EXPORT int cuCtxSynchronize_v2() { abort_on_misuse("this takes a context, and must never be called"); }

// A context such as an application makes for itself, which gpushim must never use.
FAKE_EXPORT Context* fake_cuda_foreign_context() { return &state().foreign; }

}  // namespace fake::cuda
