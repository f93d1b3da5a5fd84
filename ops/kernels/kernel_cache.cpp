#include "ops/kernels/kernel_cache.hpp"

namespace shim::ops {
namespace {

using catalogue::KernelId;
using catalogue::KernelSource;
using catalogue::Tuning;
using runtime::Ref;

KernelSource opencl_source_for(const Device& device, const KernelId& id, const Tuning& tuning) {
  KernelSource source = catalogue::opencl_source(id, tuning);
  source.options.opencl_flags = {"-w"};  // otherwise PoCL prints a count of its warnings
  // Strict math needs correctly rounded division and square roots, which not every device has. The formulas need only
  // that nothing is fused: the documented error bounds allow for any device's rounding of those two.
  if (source.options.math == Math::strict && !device.info.has_correctly_rounded_sqrt_div) {
    source.options.math = Math::compiler_default;
    source.text.insert(0, "#pragma OPENCL FP_CONTRACT OFF\n");
  }
  return source;
}

Ref<runtime::Kernel> compile(Device& device, const KernelId& id, const Tuning& tuning) {
  const bool takes_ptx = device.descriptor.code_kinds.contains(CodeKind::ptx);
  const KernelSource source =
      takes_ptx ? KernelSource{catalogue::ptx_source(id), {}} : opencl_source_for(device, id, tuning);
  const auto code = std::make_shared<const Code>(
      Code::from_bytes(source.text, kernel_name(id), takes_ptx ? CodeKind::ptx : CodeKind::opencl_c));
  const auto program = runtime::Program::build(&device, "", code, source.options);
  return program->kernel(program->module->native->signatures.front().symbol);
}

}  // namespace

void CompiledKernel::launch_with(Queue& queue, const Grid& grid, KernelArguments& arguments) const {
  const runtime::Range range{
      sizeof range, 2, runtime::Range::kGrid, {grid.groups_x, grid.groups_y, 1}, {work_group_size, 1, 1}, {}, 0, {}};
  if (!kernel->native.is_opencl_c) arguments.add_range(range);
  kernel->launch(&queue, range, arguments.list());
}

CompiledKernel KernelCache::build(const KernelId& id) const {
  constexpr uint64_t kMaxItemsOnCpu = 256;
  const backend::DeviceInfo& info = device_.info;
  uint64_t max_items = std::min(info.max_local_items, info.max_local_size[0]);
  if (info.type == backend::DeviceType::cpu) max_items = std::min(max_items, kMaxItemsOnCpu);
  for (const Tuning& tuning : catalogue::kTunings) {
    const uint64_t items = tuning.work_group_size(id);
    if (items > max_items || tuning.local_memory > info.local_memory) continue;
    Ref<runtime::Kernel> kernel = compile(device_, id, tuning);
    // Once compiled, a kernel may allow fewer work-items, or need more local memory, than the device's limits suggest.
    if (items <= kernel->native.max_local_items && kernel->native.local_memory <= info.local_memory) {
      trace::kept("program", kernel->module->native->handle);
      return {std::move(kernel), tuning, items, id, batch_size(id)};
    }
    max_items = std::min(items - 1, kernel->native.max_local_items);
  }
  if (is_optional(id)) return {};
  const Tuning& smallest = catalogue::kTunings.back();
  fail(
      Status::unsupported,
      "{} needs work-groups of {} work-items and {} bytes of local memory, but {} allows it {} work-items and {} bytes",
      kernel_name(id), smallest.work_group_size(id), smallest.local_memory, device_.title(), max_items,
      info.local_memory);
}

const CompiledKernel& KernelCache::get(const KernelId& wanted) const {
  const KernelId id = canonical(wanted);
  std::unique_lock lock(mutex_);
  if (const auto known = compiled_.find(id); known != compiled_.end()) return known->second;
  // A build can take seconds, and can call a host language's garbage collector, so no lock is held during it. If two
  // threads build the same kernel, the first result is kept.
  lock.unlock();
  CompiledKernel compiled = build(id);
  lock.lock();
  return compiled_.try_emplace(id, std::move(compiled)).first->second;
}

}  // namespace shim::ops
