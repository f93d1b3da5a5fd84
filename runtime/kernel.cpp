#include "runtime/kernel.hpp"

#include "runtime/launch/argument_text.hpp"
#include "runtime/properties.hpp"

namespace shim::runtime {

Kernel::Kernel(Device& device, std::shared_ptr<Module> module, backend::Kernel& native)
    : Object(kKind, &device),
      module(std::move(module)),
      native(native),
      signature(*native.signature),
      checker(device, native),
      properties(properties_of(native, device.info)),
      sizer_(device, native) {}

void Kernel::launch_traced(backend::Queue& queue, Track* track, const backend::LaunchConfig& config,
                           std::span<backend::Argument> arguments) const {
  if (trace::enabled()) trace::name_kernel(native.handle, signature.name);
  if (trace::needs().details) {
    trace::line("gpushim",
                format("arguments of {}: {}", string_literal(signature.name), text_of_arguments(signature, arguments)));
  }
  const auto enqueue = [&] { native.launch(queue, config, arguments); };
  if (track == nullptr || !trace::needs().device_times) return enqueue();
  uint64_t bytes = 0;
  for (const backend::Argument& argument : arguments) bytes += argument.type == Type::buffer ? argument.size : 0;
  time_work(device(), queue, *track, {signature.name, bytes, true}, enqueue);
}

void Kernel::capture(backend::Queue& queue, const backend::LaunchConfig& config, std::span<backend::Argument> checked,
                     std::span<const Argument> arguments) const {
  std::vector<Resource*> used{module.get()};
  for (const Argument& argument : arguments) {
    if (Allocation* allocation = argument.allocation()) used.push_back(allocation);
  }
  device().run([&] {
    device().lifetimes.share_with_capture(queue, used);
    launch_traced(queue, nullptr, config, checked);
  });
}

}  // namespace shim::runtime
