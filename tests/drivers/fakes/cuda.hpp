// A fake libcuda. It does not share the library's constants, so that a wrong one there is noticed.
//
//   FAKE_CUDA_DEVICES       how many cards there are (1)
//   FAKE_CUDA_ARCHITECTURE  theirs (80)
//   FAKE_CUDA_CUBIN         what loading a cubin returns (0)
//   FAKE_CUDA_MEMORY        the bytes that each has (256 MiB)
//   FAKE_CUDA_INIT          what cuInit returns (0)
//   FAKE_CUDA_EVENT         what cuEventCreate returns (0)
//   FAKE_CUDA_EVENT_WAIT    what cuEventSynchronize returns (0)
//   FAKE_CUDA_SYNCHRONIZE   what cuStreamSynchronize returns (0)
//
// Tests control it through the functions named fake_cuda_*.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "driver_calls.hpp"

namespace fake::cuda {

enum Status : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kStubLibrary = 34,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidPtx = 218,
  kUnsupportedPtxVersion = 222,
  kInvalidHandle = 400,
  kNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kLaunchOutOfResources = 701,
  kCooperativeLaunchTooLarge = 720,
  kNotSupported = 801,
  kOperatingSystem = 304,
  kCaptureUnsupported = 900,
  kCaptureInvalidated = 901,
  kCaptureImplicit = 906,
  kInvalidClusterSize = 912,
};

using Address = unsigned long long;

inline int architecture() { return int(env_number("FAKE_CUDA_ARCHITECTURE", 80)); }
// A variant such as cuda_11_4 is that version, and the others are 12.8.
inline int driver_version() {
  int major = 12, minor = 8;
  std::sscanf(kVariant, "cuda_%d_%d", &major, &minor);
  return 1000 * major + 10 * minor;
}
inline int max_ptx_version() {
  return std::map<int, int>{{10020, 65}, {11040, 74}, {12000, 80}, {12080, 87}, {13000, 90}}.at(driver_version());
}

struct Context {
  int device = 0;
  Status fault = kSuccess;  // sticky
  size_t allocated = 0;
};

using Work = std::function<Status()>;
struct Capture;

// The work of all streams is numbered in one sequence and runs in that order, which a real driver may choose too.
struct Stream {
  explicit Stream(Context* context) : context(context) {}
  Context* context;
  uint64_t sequence = 0;       // of its last work
  bool is_blocking = false;    // the legacy stream synchronises with it
  Capture* capture = nullptr;  // while it is being captured
  Counted<kQueue> counted{};
};

struct Allocation {
  Context* context;
  size_t size;
  bool pinned;
};

struct State {
  bool initialized = false;
  std::deque<Context> primaries;
  Context foreign;
  std::map<Address, Allocation> allocations;
  std::map<Context*, Stream> legacy_streams;

  bool held = false;
  std::deque<std::function<void()>> pending;
  uint64_t issued = 0, finished = 0;
  std::condition_variable_any progress;
};

State& state();
Context*& current();
size_t capacity();

// What a function requires before it runs. Clean-up goes ahead in a context that has faulted, and reports the fault.
enum class Requires { nothing, init, context, context_to_clean_up };

// Every function of the driver passes through here.
int call(const char* function, Requires requirement, const std::function<int()>& body);

// A handle's object. Aborts unless it belongs to the current context.
template <class Object>
Object& checked(Object* handle) {
  if (handle == nullptr) abort_on_misuse("the handle is null");
  if (handle->context != current()) abort_on_misuse("the handle does not belong to the current context");
  return *handle;
}

// The allocation that holds the whole range, or null.
const Allocation* allocation_of(Address address, size_t size);

// Null, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD. The fake treats them all as the legacy stream.
inline bool is_special(const Stream* handle) { return reinterpret_cast<uintptr_t>(handle) <= 2; }

// Each of these invalidates the captures that the real driver would, and then returns its error.
Status check_unsafe_call(std::string_view function);  // any call, by its name
Status check_use(Stream* handle);                     // work on a stream
Status check_uncapturable(Stream* handle);            // a call that no capture of that stream allows
// False unless the stream is being captured.
bool try_capture(Stream* handle, const Work& work);
bool is_captured(const Stream* handle);

// Queues work, whose status becomes the context's fault.
int submit(Stream* stream, Work work);

struct Function;

// It has the layout of CUDA_KERNEL_NODE_PARAMS.
struct Launch {
  Function* function;
  unsigned grid[3], block[3], shared_bytes;
  void **pointers, **extra;
};

// Checks a launch, and copies its arguments.
Status prepare(const Launch& launch, Work& work);

// Expires when the function's module is unloaded.
std::weak_ptr<void> module_lifetime(const Function* function);

// From CUDA 13 a launch and a query find their context through their stream.
template <class Body>
int call_in_stream_context(Stream* stream, const char* function, const Body& body) {
  Context* const outer = current();
  if (driver_version() >= 13000 && !is_special(stream)) current() = stream->context;
  const int outcome = call(function, Requires::context, body);
  current() = outer;
  return outcome;
}

}  // namespace fake::cuda
