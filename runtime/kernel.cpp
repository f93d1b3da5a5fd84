#include "runtime/kernel.hpp"

#include "runtime/properties.hpp"

namespace shim::runtime {

Kernel::Kernel(Device& device, std::shared_ptr<Module> module, backend::Kernel& native)
    : Object(kKind, &device),
      module(std::move(module)),
      native(native),
      signature(*native.signature),
      checker(device, native),
      properties(properties_of(native, device.info)),
      shaper_(device, native) {}

}  // namespace shim::runtime
