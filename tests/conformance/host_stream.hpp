// A CUDA stream, memory and a captured graph that belong to the application, and not to gpushim.
#pragma once

#include <functional>
#include <string>

#include "checks.hpp"
#include "device_under_test.hpp"
#include "raw_drivers.hpp"

namespace conformance {

// Calls a function of libcuda in the context of the device under test.
template <class... Arguments>
void call_cuda(const std::string& name, Arguments... arguments) {
  const ScopedCudaContext context(device());
  cuda(name, arguments...);
}

// Owns a handle, which `destroy` frees.
class HostObject {
 public:
  explicit HostObject(const char* destroy) : destroy_(destroy) {}
  HostObject(const HostObject&) = delete;
  ~HostObject() noexcept(false) {  // NOLINT(bugprone-exception-escape)
    if (handle != nullptr) call_cuda(destroy_, handle);
  }

  void* handle = nullptr;

 private:
  const char* destroy_;
};

struct HostStream : HostObject {
  // The legacy default stream synchronises with a blocking stream.
  explicit HostStream(bool is_blocking = false) : HostObject("cuStreamDestroy_v2") {
    call_cuda("cuStreamCreate", &handle, is_blocking ? 0U : 1U);
  }

  void wait() const { call_cuda("cuStreamSynchronize", handle); }

  gpushim::Queue wrapped() const {
    gpushim_queue* queue = nullptr;
    gpushim::check(gpushim_queue_wrap(device().get(), as_integer(handle), &queue));
    return gpushim::Queue(queue);
  }
};

// One integer of device memory.
struct HostWord : HostObject {
  explicit HostWord(uint32_t value) : HostObject("cuMemFree_v2") {
    call_cuda("cuMemAlloc_v2", &handle, sizeof value);
    const HostStream stream;
    call_cuda("cuMemcpyHtoDAsync_v2", handle, &value, sizeof value, stream.handle);
    stream.wait();
  }

  gpushim_argument argument() const { return gpushim::address(static_cast<uint32_t*>(handle), 1); }

  // It waits for no other stream.
  uint32_t read() const {
    uint32_t value = 0;
    const HostStream stream;
    call_cuda("cuMemcpyDtoHAsync_v2", &value, handle, sizeof value, stream.handle);
    stream.wait();
    return value;
  }
};

// Captures what `work` puts on the stream, in CUDA's strictest mode. It throws if anything has ruined the capture.
class CapturedGraph : HostObject {
 public:
  CapturedGraph(const HostStream& stream, const std::function<void()>& work)
      : HostObject("cuGraphExecDestroy"), stream_(stream) {
    constexpr int kGlobalMode = 0;
    call_cuda("cuStreamBeginCapture_v2", stream.handle, kGlobalMode);
    CHECK_NOTHROW(work());
    HostObject graph("cuGraphDestroy");
    call_cuda("cuStreamEndCapture", stream.handle, &graph.handle);
    call_cuda("cuGraphInstantiateWithFlags", &handle, graph.handle, 0ULL);
  }

  void replay() const {
    call_cuda("cuGraphLaunch", handle, stream_.handle);
    stream_.wait();
  }

 private:
  const HostStream& stream_;
};

}  // namespace conformance
