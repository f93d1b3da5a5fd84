// The OpenCL backend's descriptor, and its devices. A device hands each request to the module that does the work.
#include <algorithm>

#include "backends/descriptor.hpp"
#include "backends/opencl/device_info.hpp"
#include "backends/opencl/images.hpp"
#include "backends/opencl/memory.hpp"
#include "backends/opencl/program.hpp"
#include "backends/opencl/queue.hpp"

namespace shim::opencl {
namespace {

class Device final : public backend::Device {
 public:
  Device(const Platform& cl, cl_device_id device) : context_(cl, device, info) {
    handle = reinterpret_cast<uint64_t>(device);
    info = read_device_info(context_);
    allocator_.set_device_memory(info.memory);
  }

  std::unique_ptr<backend::Memory> allocate(uint64_t size) override { return allocator_.allocate(size); }

  std::unique_ptr<backend::Memory> allocate_pinned(uint64_t size) override { return allocator_.allocate_pinned(size); }

  std::unique_ptr<backend::Memory> wrap_memory(uint64_t memory, uint64_t size) override {
    return allocator_.wrap(reinterpret_cast<cl_mem>(memory), size);
  }

  std::unique_ptr<backend::Memory> pin(void* host, uint64_t size) override { return allocator_.pin(host, size); }

  bool is_pinned(const void* host) override { return allocator_.is_pinned(host); }

  std::unique_ptr<backend::Image> new_image(const backend::ImageInfo& image, backend::DeviceAddress pixels) override {
    return images_.new_image(image, pixels);
  }

  uint64_t sampler(uint64_t bits) override { return images_.sampler(bits); }

  std::unique_ptr<backend::Queue> new_queue(bool timed) override { return opencl::new_queue(context_, timed); }

  std::unique_ptr<backend::Queue> wrap_queue(uint64_t queue) override {
    return opencl::wrap_queue(context_, reinterpret_cast<cl_command_queue>(queue));
  }

  std::unique_ptr<backend::Program> build(const std::shared_ptr<const Code>& code,
                                          const BuildOptions& options) override {
    return build_program(context_, *code, options);
  }

  uint64_t free_memory() override { return allocator_.free_memory(); }

  uint64_t context_handle() override { return reinterpret_cast<uint64_t>(context_.get()); }

 private:
  Context context_;
  Allocator allocator_{context_};
  ImageFactory images_{context_, allocator_.budget()};
};

backend::OpenResult open_backend() {
  backend::OpenResult opened{driver().report, {}, driver().opened};
  for (const Platform& platform : driver().platforms) {
    for (cl_device_id device : platform.devices) {
      try {
        opened.devices.push_back(std::make_unique<Device>(platform, device));
      } catch (const Error& error) {
        opened.report.attempts.push_back({"a device of " + platform.name, false, error.what(), "update that driver"});
      }
    }
  }
  if (opened.devices.empty() && opened.report.ok()) opened.report.conclude("no device could be read");
  // The best device comes first, so that opencl:0 is a GPU if there is one.
  std::stable_sort(opened.devices.begin(), opened.devices.end(),
                   [](const auto& a, const auto& b) { return backend::rank_of(a->info) < backend::rank_of(b->info); });
  return opened;
}

}  // namespace

constinit const backend::Descriptor kDescriptor{
    .name = "opencl",
    .trace_label = "OpenCL",
    .device_types = {backend::DeviceType::gpu, backend::DeviceType::accelerator, backend::DeviceType::cpu},
    .code_kinds = {CodeKind::opencl_c, CodeKind::bundle},
    .open = open_backend,
    .vendor_libraries = backend::VendorLibraries::clblast,
};

}  // namespace shim::opencl
