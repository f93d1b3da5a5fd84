#include "runtime/kernel.hpp"

#include <algorithm>

#include "runtime/launch/argument_text.hpp"
#include "runtime/properties.hpp"

namespace shim::runtime {
namespace {

bool may_take_image(const Parameter& parameter) {
  return parameter.type == Type::native || (parameter.type == Type::unknown && parameter.size == 0);
}

}  // namespace

Kernel::Kernel(Device& device, std::shared_ptr<Module> module, backend::Kernel& native)
    : Object(kKind, &device),
      module(std::move(module)),
      native(native),
      signature(*native.signature),
      checker(device, native),
      properties(properties_of(native, device.info)),
      needs_finish_(is_checking() ||
                    std::any_of(signature.parameters.begin(), signature.parameters.end(), may_take_image)),
      sizer_(device, native) {}

void Kernel::finish_launch(Queue& queue, Epoch epoch, std::span<const Argument> arguments) const {
  for (const Argument& argument : arguments) {
    if (argument.type != Type::image) continue;
    argument.image->for_each_allocation([&](Allocation& allocation) { allocation.stamp(queue.timeline->bit, epoch); });
  }
  if (is_checking()) check_launch(*this, queue, arguments);
}

void Kernel::launch_traced(backend::Queue& queue, Track* track, const backend::LaunchConfig& config,
                           std::span<backend::Argument> checked, std::span<const Argument> arguments) const {
  if (trace::enabled()) trace::name_kernel(native.handle, signature.name);
  if (trace::needs().details) {
    trace::line("gpushim", format("arguments of {}: {}", string_literal(signature.name),
                                  text_of_arguments(signature, checked, arguments)));
  }
  const auto enqueue = [&] { native.launch(queue, config, checked); };
  if (track == nullptr || !trace::needs().device_times) return enqueue();
  uint64_t bytes = 0;
  for (const backend::Argument& argument : checked) bytes += argument.type == Type::buffer ? argument.size : 0;
  for (const Argument& argument : arguments) bytes += argument.type == Type::image ? argument.image->info.bytes() : 0;
  time_work(device(), queue, *track, {signature.name, bytes, true}, enqueue);
}

void Kernel::capture(backend::Queue& queue, const backend::LaunchConfig& config, std::span<backend::Argument> checked,
                     std::span<const Argument> arguments) const {
  std::vector<Resource*> used{module.get()};
  for (const Argument& argument : arguments) {
    argument.for_each_allocation([&](Allocation& allocation) { used.push_back(&allocation); });
  }
  device().run([&] {
    device().lifetimes.share_with_capture(queue, used);
    launch_traced(queue, nullptr, config, checked, arguments);
  });
}

}  // namespace shim::runtime
