#include "runtime/kernel.hpp"

#include "runtime/properties.hpp"
#include "support/scratch.hpp"

namespace shim::runtime {

Kernel::Kernel(Device& device, std::shared_ptr<Module> module, backend::Kernel& native)
    : Object(kKind, &device),
      module(std::move(module)),
      native(native),
      signature(*native.signature),
      checker(device, native),
      properties(properties_of(native, device.info)),
      shaper_(device, native) {}

bool Kernel::launch(Queue* queue, const Range& range, std::span<const Argument> arguments) const {
  device().require_usable();
  Timeline& timeline =
      *(queue == nullptr ? device().default_queue() : device().queue_or_default(queue, "kernel")).timeline;
  Scratch<backend::Argument> checked(arguments.size());
  checker.check(arguments, range.shared_bytes, checked.span());
  backend::Shape shape;
  if (!shaper_.shape(range, shape)) return false;
  if (native.is_opencl_c && shape.shared_bytes != 0) {
    fail(Status::invalid_argument,
         "{} is OpenCL C, which takes local memory through `local` parameters, not shared_bytes", signature.name);
  }
  if (!native.is_opencl_c && (shape.offset[0] | shape.offset[1] | shape.offset[2]) != 0) {
    fail(Status::invalid_argument, "{}: only OpenCL C has a global offset", signature.name);
  }

  device().run([&] { native.launch(timeline.queue(), shape, checked.span()); });

  const Epoch epoch = timeline.stamp();
  module->stamp(timeline.bit, epoch);
  for (const Argument& argument : arguments) {
    if (argument.type == Type::buffer && argument.buffer != nullptr)
      argument.buffer->allocation->stamp(timeline.bit, epoch);
  }
  return true;
}

}  // namespace shim::runtime
