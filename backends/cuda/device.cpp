// The CUDA backend's descriptor, and its devices. A device hands each request to the module that does the work.
#include "backends/cuda/compiler/compile.hpp"
#include "backends/cuda/device_info.hpp"
#include "backends/cuda/graph.hpp"
#include "backends/cuda/memory.hpp"
#include "backends/cuda/program.hpp"
#include "backends/cuda/queue.hpp"
#include "backends/descriptor.hpp"
#include "backends/linear_image.hpp"
#include "support/once.hpp"

namespace shim::cuda {
namespace {

class Device final : public backend::Device {
 public:
  Device(const Driver& cu, CUdevice device) : context_(cu, device) {
    handle = uint64_t(device);
    info = read_device_info(context_);
  }

  std::unique_ptr<backend::Memory> allocate(uint64_t size) override { return cuda::allocate(context_, size); }

  std::unique_ptr<backend::Memory> allocate_pinned(uint64_t size) override {
    return cuda::allocate_pinned(context_, size);
  }

  std::unique_ptr<backend::Memory> wrap_memory(uint64_t address, uint64_t size) override {
    return cuda::wrap_memory(context_, address, size);
  }

  void check_address(uint64_t address, uint64_t size, bool is_captured) override {
    cuda::check_address(context_, address, size, is_captured);
  }

  std::unique_ptr<backend::Memory> pin(void* host, uint64_t size) override { return cuda::pin(context_, host, size); }

  bool is_pinned(const void* host) override { return cuda::is_pinned(context_, host); }

  std::unique_ptr<backend::Image> new_image(const backend::ImageInfo& image, backend::DeviceAddress pixels) override {
    return backend::new_linear_image(image, pixels, backend::DescriptorPassing::by_value);
  }

  std::unique_ptr<backend::Queue> new_queue(bool timed) override {
    return cuda::new_queue(context_, timed, CU_STREAM_NON_BLOCKING);
  }

  std::unique_ptr<backend::Queue> wrap_queue(uint64_t stream) override {
    return cuda::wrap_queue(context_, reinterpret_cast<CUstream>(stream));
  }

  std::unique_ptr<backend::Queue> borrow_stream(uint64_t stream, bool timed) override {
    auto queue = cuda::borrow_stream(context_, reinterpret_cast<CUstream>(stream), timed);
    if (stream < kPerThreadStream) queue->follower = &legacy_follower();
    return queue;
  }

  std::unique_ptr<backend::Program> build(const std::shared_ptr<const Code>& code,
                                          const BuildOptions& options) override {
    return build_program(context_, info, code, options);
  }

  std::unique_ptr<backend::Graph> new_graph() override { return cuda::new_graph(context_); }

  uint64_t free_memory() override {
    const ScopedContext scope(context_);
    size_t free = 0;
    size_t total = 0;
    context_.call(context_.cu.cuMemGetInfo, &free, &total);
    return free;
  }

  uint64_t context_handle() override { return reinterpret_cast<uint64_t>(context_.get()); }

 private:
  // Every blocking stream waits for the legacy stream. An event on the legacy stream itself would ruin any capture of a
  // blocking stream, even one that another thread has just begun.
  backend::Queue& legacy_follower() {
    return *legacy_follower_.get([&](bool /*interrupted*/) {
      auto queue = cuda::new_queue(context_, /*timed=*/false, CU_STREAM_DEFAULT);
      trace::kept("queue", queue->handle);
      return new std::unique_ptr<backend::Queue>(std::move(queue));
    });
  }

  Context context_;
  Once<std::unique_ptr<backend::Queue>> legacy_follower_;
};

std::unique_ptr<Device> open_device(const Driver& cu, int ordinal) {
  CUdevice device = 0;
  const CUresult status = cu.cuDeviceGet(&device, ordinal);
  if (status != CUDA_SUCCESS) throw error_of(cu, status, "cuDeviceGet");
  return std::make_unique<Device>(cu, device);
}

backend::OpenResult open_backend() {
  const Driver& cu = driver();
  backend::OpenResult opened{cu.report, {}, cu.opened};
  // A forked child cannot use the driver that its parent opened.
  if (!cu.report.ok() || cu.opened.inherited()) return opened;

  // A device that fails leaves a null in its place, so that the others keep CUDA's own ordinals.
  opened.devices.resize(size_t(cu.device_count));
  bool opened_any = false;
  for (int ordinal = 0; ordinal < cu.device_count; ++ordinal) {
    try {
      opened.devices[size_t(ordinal)] = open_device(cu, ordinal);
      opened_any = true;
    } catch (const Error& error) {
      opened.report.attempts.push_back(
          {format("cuda:{}", ordinal), false, error.what(), "see what nvidia-smi says about this GPU"});
    }
  }
  if (!opened_any) opened.report.conclude("the driver lists no device");
  return opened;
}

}  // namespace

constinit const backend::Descriptor kDescriptor{
    .name = "cuda",
    .trace_label = kApi.source,
    .device_types = {backend::DeviceType::gpu},
    .code_kinds = {CodeKind::ptx, CodeKind::cubin, CodeKind::fatbin, CodeKind::cuda_cpp, CodeKind::opencl_c,
                   CodeKind::bundle},
    .open = open_backend,
    .dlpack_device_type = backend::DlpackDeviceType::cuda,
    .vendor_libraries = backend::VendorLibraries::cublas_and_cusolver,
    .compiler = {"nvrtc", compiler_report},
};

}  // namespace shim::cuda
