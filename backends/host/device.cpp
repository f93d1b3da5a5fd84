// The host backend's descriptor and its one device, the CPU.
#include "backends/host/device.hpp"

#include <algorithm>
#include <new>

#include "backends/descriptor.hpp"
#include "backends/host/kernel.hpp"
#include "backends/host/program.hpp"
#include "backends/linear_image.hpp"
#include "backends/memory_budget.hpp"
#include "kernels/cross/toolchain.hpp"
#include "kernels/cross/work_item_state.hpp"
#include "kernels/cross_compiled_code.hpp"
#include "support/error.hpp"
#include "support/settings.hpp"
#include "support/trace/trace.hpp"

namespace shim::host {
namespace {

using cross::Target;
using Kind = machine::Processor::Kind;

constexpr std::align_val_t kBufferAlignment{128};  // of long16 and double16

// The targets whose code this processor can run, best first.
std::vector<Target> targets_of(Kind processor) {
  switch (processor) {
    case Kind::x86_64_v4: return {Target::x86_64_avx512, Target::x86_64_avx2, Target::x86_64};
    case Kind::x86_64_v3: return {Target::x86_64_avx2, Target::x86_64};
    case Kind::x86_64: return {Target::x86_64};
    case Kind::aarch64: return {Target::aarch64};
    default: return {};
  }
}

// All of this processor's targets, or only the one that GPUSHIM_HOST_TARGET names.
std::vector<Target> allowed_targets(std::string_view setting) {
  std::vector<Target> targets = targets_of(machine::processor().kind);
  const std::string wanted = lower(trim(setting));
  if (wanted.empty()) return targets;
  std::vector<std::string> names;
  for (const Target target : targets) {
    if (name_of(target) == wanted) return {target};
    names.emplace_back(name_of(target));
  }
  fail(Status::invalid_argument, "GPUSHIM_HOST_TARGET is {}, and this processor runs {}", string_literal(setting),
       names.empty() ? "no target" : join(names, " or "));
}

class Allocation final : public backend::Memory {
 public:
  Allocation(backend::MemoryBudget& budget, uint64_t size) : reservation_(budget, size) {
    handle = reinterpret_cast<uint64_t>(::operator new(size, kBufferAlignment, std::nothrow));
    if (handle == 0) fail(Status::out_of_memory, "the system refused the allocation");
    trace::acquired("host", "buffer", handle, size, "operator new");
  }
  ~Allocation() override {
    trace::released("buffer", handle);
    ::operator delete(reinterpret_cast<void*>(handle), kBufferAlignment);
  }

 private:
  const backend::MemoryBudget::Reservation reservation_;
};

class Device final : public backend::Device {
 public:
  Device(std::vector<Target> targets, ThreadPool& workers) : targets_(std::move(targets)), workers_(workers) {
    const machine::Processor processor = machine::processor();
    info.name = processor.name;
    info.vendor = processor.vendor;
    info.architecture = targets_.empty() ? "unknown" : name_of(targets_.front());
    info.driver_version = GPUSHIM_VERSION;
    info.type = backend::DeviceType::cpu;
    info.fp64 = true;
    info.fp16 = true;
    info.subgroups = true;
    info.unified_memory = true;
    info.has_addresses = true;
    info.can_access_host_memory = true;
    budget_.total = machine::usable_memory();
    info.memory = budget_.total;
    info.max_allocation = budget_.total;
    info.constant_memory = budget_.total;
    info.local_memory = kLocalMemory;
    info.compute_units = workers.count;
    info.total_cores = workers.count;
    info.max_local_items = cross::kMaxWorkGroupSize;
    info.max_local_size.fill(cross::kMaxWorkGroupSize);
    info.max_total_groups = uint64_t{1} << 52;  // so that the count of work-items fits in 64 bits too
    info.max_groups.fill(info.max_total_groups);
    backend::describe_linear_images(info);
  }

  std::unique_ptr<backend::Memory> allocate(uint64_t size) override {
    return std::make_unique<Allocation>(budget_, size);
  }

  std::unique_ptr<backend::Memory> allocate_pinned(uint64_t size) override {
    auto memory = allocate(size);
    memory->host = reinterpret_cast<std::byte*>(memory->handle);
    return memory;
  }

  void check_address(uint64_t address, uint64_t size, bool /*is_captured*/) override {
    if (address + size < address) {
      fail(Status::invalid_argument, "the {} bytes at {:#x} run past the end of the address space", size, address);
    }
  }

  std::unique_ptr<backend::Memory> wrap_memory(uint64_t address, uint64_t size) override {
    check_address(address, size, /*is_captured=*/false);
    auto memory = std::make_unique<backend::Memory>();
    memory->handle = address;
    return memory;
  }

  // Kernels can use any memory of the process in place, so there is nothing to pin.
  std::unique_ptr<backend::Memory> pin(void* host, uint64_t size) override {
    return wrap_memory(reinterpret_cast<uint64_t>(host), size);
  }

  bool is_pinned(const void* /*host*/) override { return true; }

  std::unique_ptr<backend::Image> new_image(const backend::ImageInfo& image, backend::DeviceAddress pixels) override {
    return backend::new_linear_image(image, pixels, backend::DescriptorPassing::by_address);
  }

  std::unique_ptr<backend::Queue> new_queue(bool /*timed*/) override { return host::new_queue(workers_); }

  std::unique_ptr<backend::Queue> wrap_queue(uint64_t /*handle*/) override {
    fail(Status::unsupported, "it has no driver, so there is no native queue to wrap");
  }

  std::unique_ptr<backend::Program> build(const std::shared_ptr<const Code>& code,
                                          const BuildOptions& options) override {
    if (targets_.empty()) fail(Status::unsupported, "kernels run only on x86-64 and aarch64 processors");
    return load_program(cross_compiled_code(*code, options, targets_), workers_.count);
  }

  uint64_t free_memory() override { return budget_.left(); }
  uint64_t context_handle() override { return 0; }

 private:
  const std::vector<Target> targets_;
  ThreadPool& workers_;
  backend::MemoryBudget budget_;
};

backend::OpenResult open_backend() {
  std::vector<Target> targets = settings::freeze(Setting::host_target, allowed_targets);
  backend::OpenResult opened;
  opened.report.version = GPUSHIM_VERSION;
  opened.devices.push_back(std::make_unique<Device>(std::move(targets), ThreadPool::of_process()));
  return opened;
}

const loader::Report& clang_report(bool /*may_open_driver*/) { return cross::toolchain().report; }

}  // namespace

void check_target_setting(std::string_view value) { allowed_targets(value); }

constinit const backend::Descriptor kDescriptor{
    .name = "host",
    .trace_label = "host",
    .device_types = {backend::DeviceType::cpu},
    .code_kinds = {CodeKind::opencl_c, CodeKind::bundle},
    .open = open_backend,
    .dlpack_device_type = backend::DlpackDeviceType::cpu,
    .vendor_libraries = backend::VendorLibraries::system_blas,
    .array_engine = backend::ArrayEngine::host_threads,
    .compiler = {"clang", clang_report},
    .has_one_device = true,
    .reopens_after_fork = true,
};

}  // namespace shim::host
