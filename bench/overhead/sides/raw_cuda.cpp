// The raw side for CUDA: direct calls to the driver API.
#include <array>
#include <optional>

#include "bench/overhead/sides/backends.hpp"
#include "bench/overhead/sides/driver_stub.hpp"
#include "loader/cuda/driver.hpp"
#include "loader/library.hpp"

namespace gpushim::bench {
namespace {

using namespace shim::cuda;

void check_cuda(CUresult status) {
  if (status != CUDA_SUCCESS) throw std::runtime_error("a raw CUDA call gave " + status_name(status));
}

std::string library_path() {
  for (const auto& attempt : driver().report.attempts) {
    if (attempt.ok) return attempt.path;
  }
  throw std::logic_error("no CUDA driver is open");
}

// For a function that gpushim never calls, which is therefore not in the loader's table.
template <class Pointer>
void look_up(Pointer& function, const char* name) {
  std::string error;
  const auto library = shim::loader::Library::open(shim::path_of(library_path()), error);
  function = library ? reinterpret_cast<Pointer>(library.symbol(name)) : nullptr;
  if (function == nullptr) throw Skipped(std::string("the driver lacks ") + name);
}

struct SynchronousApi {
  SynchronousApi() {
    look_up(to_device, "cuMemcpyHtoD_v2");
    look_up(to_host, "cuMemcpyDtoH_v2");
    look_up(wait, "cuCtxSynchronize");
  }

  CUresult (*to_device)(CUdeviceptr, const void*, size_t) = nullptr;
  CUresult (*to_host)(void*, CUdeviceptr, size_t) = nullptr;
  CUresult (*wait)() = nullptr;
};

const SynchronousApi& synchronous() {
  static const SynchronousApi functions;
  return functions;
}

// A real CUDA program would set its context once. Here it is set and cleared around each timed loop, so that gpushim's
// side runs with no current context, which is its slower case.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context) { driver().cuCtxSetCurrent.pointer()(context); }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() { driver().cuCtxSetCurrent.pointer()(nullptr); }
};

class CudaBuffer final : public DeviceBuffer {
 public:
  CudaBuffer(CUcontext context, uint64_t size) : context_(context), size_(size) {
    const CurrentContext current(context_);
    check_cuda(direct(driver().cuMemAlloc)(&address, size));
  }
  ~CudaBuffer() override {
    const CurrentContext current(context_);
    driver().cuMemFree.pointer()(address);
  }

  // A copy from pageable memory may return before the data has reached the device, so this also waits.
  void write(const void* from, int times) override {
    const CurrentContext current(context_);
    for (int done = 0; done < times; ++done) check_cuda(synchronous_.to_device(address, from, size_));
    check_cuda(synchronous_.wait());
  }

  void read(void* to, int times) override {
    const CurrentContext current(context_);
    for (int done = 0; done < times; ++done) check_cuda(synchronous_.to_host(to, address, size_));
  }

  CUdeviceptr address = 0;

 private:
  CUcontext context_;
  uint64_t size_;
  const SynchronousApi& synchronous_ = synchronous();
};

class CudaStream {
 public:
  explicit CudaStream(CUcontext context) : context_(context) {
    const CurrentContext current(context_);
    check_cuda(direct(driver().cuStreamCreate)(&handle, CU_STREAM_NON_BLOCKING));
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream() {
    const CurrentContext current(context_);
    driver().cuStreamDestroy.pointer()(handle);
  }

  CUstream handle = nullptr;

 private:
  CUcontext context_;
};

// The device's default pool, used on one stream.
class CudaPool {
 public:
  CudaPool(CUdevice device, CUcontext context) : context_(context), stream_(context) {
    CUresult (*get_default_pool)(void**, CUdevice) = nullptr;
    CUresult (*set_attribute)(void*, int, void*) = nullptr;
    look_up(get_default_pool, "cuDeviceGetDefaultMemPool");
    look_up(set_attribute, "cuMemPoolSetAttribute");
    look_up(allocate_, "cuMemAllocAsync");
    look_up(free_, "cuMemFreeAsync");

    const CurrentContext current(context_);
    void* pool = nullptr;
    if (get_default_pool(&pool, device) != CUDA_SUCCESS) throw Skipped("the device has no memory pools");
    // At the default threshold of 0, the pool would give its memory back at every wait.
    constexpr int kReleaseThreshold = 4;  // CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
    uint64_t threshold = UINT64_MAX;
    check_cuda(set_attribute(pool, kReleaseThreshold, &threshold));
  }

  uint32_t allocate_and_free(uint64_t size, AllocationUse use, uint32_t fill, int times) const {
    const CurrentContext current(context_);
    const auto set = direct(driver().cuMemsetD32Async);
    const auto read = direct(driver().cuMemcpyDtoHAsync);
    const auto synchronize = direct(driver().cuStreamSynchronize);
    CUstream stream = stream_.handle;
    const size_t filled_words = use == AllocationUse::queued_fill ? size / sizeof fill : 1;
    uint32_t word = 0;
    for (int done = 0; done < times; ++done) {
      CUdeviceptr address = 0;
      check_cuda(allocate_(&address, size, stream));
      if (use != AllocationUse::none) check_cuda(set(address, fill, filled_words, stream));
      if (use == AllocationUse::fill_and_read) check_cuda(read(&word, address, sizeof word, stream));
      if (use == AllocationUse::fill || use == AllocationUse::fill_and_read) check_cuda(synchronize(stream));
      check_cuda(free_(address, stream));
    }
    if (use == AllocationUse::queued_fill) check_cuda(synchronize(stream));
    return word;
  }

 private:
  CUcontext context_;
  CudaStream stream_;
  CUresult (*allocate_)(CUdeviceptr*, size_t, CUstream) = nullptr;
  CUresult (*free_)(CUdeviceptr, CUstream) = nullptr;
};

// A buffer with one int.
std::unique_ptr<CudaBuffer> new_cuda_int(CUcontext context, int value) {
  auto buffer = std::make_unique<CudaBuffer>(context, sizeof value);
  buffer->write(&value, 1);
  return buffer;
}

class CudaLauncher final : public Launcher {
 public:
  // With buffers of its own.
  CudaLauncher(CUcontext context, CUfunction function)
      : context_(context),
        function_(function),
        own_buffers_{new_cuda_int(context, 1), new_cuda_int(context, 0)},
        factor_(own_buffers_[0]->address),
        total_(own_buffers_[1]->address) {}
  CudaLauncher(CUcontext context, const NativeLaunch& launch)
      : context_(context),
        function_(reinterpret_cast<CUfunction>(launch.kernel)),
        factor_(launch.factor),
        total_(launch.total) {}
  ~CudaLauncher() override {
    const CurrentContext current(context_);
    if (graph_ != nullptr) cu_.cuGraphExecDestroy.pointer()(graph_);
  }

  // Makes replay() launch a graph.
  void capture() {
    CUresult (*begin_capture)(CUstream, int) = nullptr;
    CUresult (*end_capture)(CUstream, CUgraph*) = nullptr;
    look_up(begin_capture, "cuStreamBeginCapture_v2");
    look_up(end_capture, "cuStreamEndCapture");

    const CurrentContext current(context_);
    CUgraph captured = nullptr;
    check_cuda(begin_capture(stream_.handle, CU_STREAM_CAPTURE_MODE_RELAXED));
    launch_in_context<false>(kLaunchesPerGraph);
    check_cuda(end_capture(stream_.handle, &captured));
    check_cuda(direct(cu_.cuGraphInstantiateWithFlags)(&graph_, captured, 0));
    check_cuda(direct(cu_.cuGraphDestroy)(captured));
  }

  void replay(int times) override {
    if (graph_ == nullptr) return Launcher::replay(times);
    const CurrentContext current(context_);
    const auto launch_graph = direct(cu_.cuGraphLaunch);
    for (int done = 0; done < times; ++done) check_cuda(launch_graph(graph_, stream_.handle));
  }

  void launch(int times) override {
    const CurrentContext current(context_);
    launch_in_context<false>(times);
  }

  void launch_and_wait(int times) override {
    const CurrentContext current(context_);
    launch_in_context<true>(times);
  }

  void wait() override {
    const CurrentContext current(context_);
    check_cuda(direct(cu_.cuStreamSynchronize)(stream_.handle));
  }

  int total() override {
    int total = 0;
    wait();
    const CurrentContext current(context_);
    check_cuda(synchronous().to_host(&total, total_, sizeof total));
    return total;
  }

 private:
  template <bool kWait>
  void launch_in_context(int times) {
    const auto launch_kernel = direct(cu_.cuLaunchKernel);
    const auto synchronize = direct(cu_.cuStreamSynchronize);
    CUstream stream = stream_.handle;
    int step = 1;
    std::array<void*, 3> arguments{&step, &factor_, &total_};
    for (int done = 0; done < times; ++done) {
      check_cuda(launch_kernel(function_, 1, 1, 1, kCountWorkItems, 1, 1, 0, stream, arguments.data(), nullptr));
      if (kWait) check_cuda(synchronize(stream));
    }
  }

  const Driver& cu_ = driver();
  CUcontext context_;
  CUfunction function_;
  std::array<std::unique_ptr<CudaBuffer>, 2> own_buffers_;
  CUdeviceptr factor_, total_;
  CudaStream stream_{context_};
  CUgraphExec graph_ = nullptr;
};

class CudaSide final : public RawSide {
 public:
  CudaSide(CUdevice device, CUcontext context, const char* code) : device_(device), context_(context), code_(code) {}

  std::unique_ptr<Launcher> new_launcher() override {
    load();
    return std::make_unique<CudaLauncher>(context_, count_);
  }

  std::unique_ptr<Launcher> new_capturing_launcher(const NativeLaunch& launch) override {
    auto launcher = std::make_unique<CudaLauncher>(context_, launch);
    launcher->capture();
    return launcher;
  }

  std::unique_ptr<DeviceBuffer> new_buffer(uint64_t size) override {
    return std::make_unique<CudaBuffer>(context_, size);
  }

  uint32_t allocate_and_free(uint64_t size, AllocationUse use, uint32_t fill, int times) override {
    const CurrentContext current(context_);
    uint32_t word = 0;
    for (int done = 0; done < times; ++done) {
      CUdeviceptr address = 0;
      check_cuda(direct(cu_.cuMemAlloc)(&address, size));
      if (use != AllocationUse::none) {
        check_cuda(direct(cu_.cuMemsetD32Async)(address, fill, 1, nullptr));
        check_cuda(direct(cu_.cuStreamSynchronize)(nullptr));
      }
      if (use == AllocationUse::fill_and_read) check_cuda(synchronous().to_host(&word, address, sizeof word));
      check_cuda(direct(cu_.cuMemFree)(address));
    }
    return word;
  }

  uint32_t allocate_and_free_pooled(uint64_t size, AllocationUse use, uint32_t fill, int times) override {
    if (!pool_) pool_.emplace(device_, context_);
    return pool_->allocate_and_free(size, use, fill, times);
  }

  // Each call allocates the result, pins the memory for zero-copy access, launches, reads the result, and undoes it
  // all.
  uint32_t call(uint32_t* words, uint64_t count, int times) override {
    load();
    const CurrentContext current(context_);
    const auto group_size = unsigned(count < kBumpWorkGroupSize ? count : kBumpWorkGroupSize);
    uint32_t first = 0;
    for (int done = 0; done < times; ++done) {
      CUdeviceptr object = 0, result = 0;
      std::array<void*, 2> arguments{&object, &result};
      check_cuda(direct(cu_.cuMemAlloc)(&result, sizeof first));
      check_cuda(direct(cu_.cuMemHostRegister)(words, count * sizeof *words, CU_MEMHOSTREGISTER_DEVICEMAP));
      check_cuda(direct(cu_.cuMemHostGetDevicePointer)(&object, words, 0));
      check_cuda(direct(cu_.cuLaunchKernel)(bump_, unsigned(count / group_size), 1, 1, group_size, 1, 1, 0, nullptr,
                                            arguments.data(), nullptr));
      check_cuda(synchronous().to_host(&first, result, sizeof first));
      check_cuda(direct(cu_.cuMemHostUnregister)(words));
      check_cuda(direct(cu_.cuMemFree)(result));
    }
    return first;
  }

  std::shared_ptr<void> allocate_pinned(uint64_t size) override {
    const CurrentContext current(context_);
    void* address = nullptr;
    check_cuda(direct(cu_.cuMemHostAlloc)(&address, size, 0));
    return {address, [this](void* pinned) {
              const CurrentContext current_at_release(context_);
              cu_.cuMemFreeHost.pointer()(pinned);
            }};
  }

  int with_launches_stubbed(const std::function<void()>& work) override {
    const DriverStub launch(cu_.cuLaunchKernel);
    work();
    return decltype(launch)::calls;
  }

  std::vector<std::string> start_arguments() const override {
    return {"cuda", library_path(), std::to_string(device_)};
  }

 private:
  void load() {
    if (bump_ != nullptr) return;
    const CurrentContext current(context_);
    CUmodule module = nullptr;
    check_cuda(direct(cu_.cuModuleLoadDataEx)(&module, code_, 0, nullptr, nullptr));
    check_cuda(direct(cu_.cuModuleGetFunction)(&count_, module, "count"));
    check_cuda(direct(cu_.cuModuleGetFunction)(&bump_, module, "bump"));
  }

  const Driver& cu_ = driver();
  CUdevice device_;
  CUcontext context_;
  const char* code_;
  CUfunction count_ = nullptr, bump_ = nullptr;
  std::optional<CudaPool> pool_;
};

}  // namespace

std::unique_ptr<RawSide> open_raw_cuda(uint64_t device, uint64_t context, const char* code) {
  return std::make_unique<CudaSide>(CUdevice(device), reinterpret_cast<CUcontext>(context), code);
}

}  // namespace gpushim::bench
