#include "runtime/graph/steps.hpp"

#include "runtime/transfer/fill.hpp"

namespace shim::runtime {
namespace {

void require_same_device(const Device& device, const Object& object, const char* role) {
  if (&object.device() != &device) {
    fail(Status::invalid_argument, "the graph is on {}, but the {} is on {}", device.title(), role,
         object.device().title());
  }
}

}  // namespace

void Step::keep(const Device& device, const Object& object, const char* role) {
  require_same_device(device, object, role);
  objects_.push_back(Ref<Object>::to(const_cast<Object&>(object)));
  const auto use = [&](Allocation& allocation) { resources.push_back(&allocation); };
  if (object.kind == Kind::buffer) use(*static_cast<const Buffer&>(object).allocation);
  if (object.kind == Kind::image) static_cast<const Image&>(object).for_each_allocation(use);
}

LaunchStep::LaunchStep(const Device& device, Kernel& kernel, const Range& range, std::span<const Argument> arguments)
    : kernel_(Ref<Kernel>::to(kernel)), range_(range.copy()) {
  require_same_device(device, kernel, "kernel");
  SmallArray<backend::Argument> checked(arguments.size());
  kernel.checker.check(arguments, range.shared_bytes, checked.data());
  const bool has_work = WorkGroupSizer(kernel.device(), kernel.native).configure(range, config_);
  if (has_work) kernel_to_launch = &kernel.native;

  resources.push_back(kernel.module.get());
  arguments_.assign(arguments.begin(), arguments.end());
  for (Argument& argument : arguments_) {
    if (argument.object() != nullptr) keep(device, *argument.object(), name_of(argument.type));
    if (argument.type != Type::bytes) continue;
    const auto* first = static_cast<const std::byte*>(argument.bytes);
    argument.bytes = bytes_.emplace_back(first, first + argument.size).data();
  }
}

std::shared_ptr<const Step> LaunchStep::with_argument(uint32_t position, const Argument& argument) const {
  if (position >= arguments_.size()) {
    fail(Status::invalid_argument, "{} has {} arguments, so there is none at position {}", kernel_->signature.name,
         arguments_.size(), position);
  }
  std::vector<Argument> changed = arguments_;
  changed[position] = argument;
  return std::make_shared<LaunchStep>(kernel_->device(), *kernel_, range_, changed);
}

void LaunchStep::run(Queue& queue) const { kernel_->launch(&queue, range_, arguments_); }

void LaunchStep::record(backend::Queue& recorder) const {
  if (kernel_to_launch == nullptr) return;
  SmallArray<backend::Argument> checked(arguments_.size());
  kernel_->checker.check(arguments_, range_.shared_bytes, checked.data());
  kernel_->native.launch(recorder, config_, checked.span());
}

CopyStep::CopyStep(const Device& device, const BufferCopy& copy) : copy_(copy) {
  keep(device, copy.to, "copy's destination");
  keep(device, copy.from, "copy's source");
  check_copy(copy);
  is_asynchronous = copy.size == 0 || is_single_driver_copy(copy);
}

void CopyStep::run(Queue& queue) const { copy_buffer(&queue, copy_); }

void CopyStep::record(backend::Queue& recorder) const {
  if (copy_.size > 0) enqueue_copy(recorder, copy_);
}

FillStep::FillStep(const Device& device, const Buffer& buffer, uint64_t offset, uint64_t size,
                   std::span<const std::byte> pattern)
    : buffer_(buffer), offset_(offset), size_(size) {
  keep(device, buffer, "buffer");
  check_fill(buffer, offset, size, pattern);
  pattern_.assign(pattern.begin(), pattern.end());
  is_asynchronous = size == 0 || !buffer.pinned();
}

void FillStep::run(Queue& queue) const { fill(&queue, buffer_, offset_, size_, pattern_); }

void FillStep::record(backend::Queue& recorder) const {
  if (size_ > 0) enqueue_fill(recorder, buffer_, offset_, size_, pattern_);
}

}  // namespace shim::runtime
