#include "runtime/kernel.hpp"

#include <bit>

#include "runtime/properties.hpp"
#include "support/half.hpp"

namespace shim::runtime {
namespace {

std::string text_of_argument(const backend::Argument& argument) {
  const int unused_bits = 64 - 8 * int(size_of(argument.type));
  if (is_signed(argument.type)) return format("{}", int64_t(argument.bits << unused_bits) >> unused_bits);
  if (is_integer(argument.type)) return format("{}", argument.bits << unused_bits >> unused_bits);
  switch (argument.type) {
    case Type::f16: return format("{}", half_value(uint16_t(argument.bits)));
    case Type::f32: return format("{}", std::bit_cast<float>(uint32_t(argument.bits)));
    case Type::f64: return format("{}", std::bit_cast<double>(argument.bits));
    case Type::native: return format("{:#x}", argument.bits);
    case Type::buffer:
      if (argument.memory == nullptr) return "NULL";
      return format("{:#x}+{} ({} bytes)", argument.memory->handle, argument.bits, argument.size);
    default: return format("{{{} bytes}}", argument.size);
  }
}

// Such as "a=2.5, x=0x7f3a00000000+0 (4096 bytes)".
std::string text_of_arguments(const Signature& signature, std::span<const backend::Argument> arguments) {
  std::vector<std::string> parts;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const bool has_name = index < signature.parameters.size() && !signature.parameters[index].name.empty();
    parts.push_back((has_name ? signature.parameters[index].name + "=" : "") + text_of_argument(arguments[index]));
  }
  return join(parts, ", ");
}

}  // namespace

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
  if (trace::wants_arguments()) {
    trace::line("gpushim",
                format("arguments of {}: {}", string_literal(signature.name), text_of_arguments(signature, arguments)));
  }
  uint64_t bytes = 0;
  for (const backend::Argument& argument : arguments) bytes += argument.type == Type::buffer ? argument.size : 0;
  enqueue_on(device(), timeline, {signature.name, bytes, true},
             [&](backend::Queue& queue) { native.launch(queue, config, arguments); });
}

}  // namespace shim::runtime
