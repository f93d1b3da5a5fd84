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

void Kernel::launch_traced(Timeline& timeline, const backend::LaunchConfig& config,
                           std::span<backend::Argument> arguments) const {
  if (trace::enabled()) trace::name_kernel(native.handle, signature.name);
  if (trace::needs().details) {
    trace::line("gpushim",
                format("arguments of {}: {}", string_literal(signature.name), text_of_arguments(signature, arguments)));
  }
  uint64_t bytes = 0;
  for (const backend::Argument& argument : arguments) bytes += argument.type == Type::buffer ? argument.size : 0;
  enqueue_on(device(), timeline, {signature.name, bytes, true},
             [&](backend::Queue& queue) { native.launch(queue, config, arguments); });
}

}  // namespace shim::runtime
