// Shows each argument by its parameter's type, since a caller may pass a number as plain bytes.
#include "runtime/launch/argument_text.hpp"

#include <bit>
#include <cstring>

#include "support/half.hpp"
#include "support/text.hpp"

namespace shim::runtime {
namespace {

std::string text_of_number(Type type, const void* value) {
  uint64_t bits = 0;
  std::memcpy(&bits, value, size_of(type));
  const int unused_bits = 64 - 8 * int(size_of(type));
  if (is_signed(type)) return format("{}", int64_t(bits << unused_bits) >> unused_bits);
  if (is_integer(type)) return format("{}", bits);
  if (type == Type::f64) return format("{}", std::bit_cast<double>(bits));
  return format("{}", type == Type::f32 ? std::bit_cast<float>(uint32_t(bits)) : half_value(uint32_t(bits)));
}

std::string text_of_argument(const backend::Argument& argument, Type parameter_type) {
  const Type type = argument.type == Type::bytes ? parameter_type : argument.type;
  if (is_number(type) && size_of(type) == argument.size) return text_of_number(type, argument.data());
  if (argument.type == Type::native) return format("{:#x}", argument.bits);
  if (argument.type != Type::buffer) return format("{{{} bytes}}", argument.size);
  if (argument.memory == nullptr && argument.bits == 0) return "NULL";
  if (argument.memory == nullptr) return format("{:#x} ({} bytes)", argument.bits, argument.size);
  return format("{:#x}+{} ({} bytes)", argument.memory->handle, argument.bits, argument.size);
}

}  // namespace

std::string text_of_arguments(const Signature& signature, std::span<const backend::Argument> arguments,
                              std::span<const Argument> given) {
  std::string text;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Parameter* parameter = index < signature.parameters.size() ? &signature.parameters[index] : nullptr;
    if (index > 0) text += ", ";
    if (parameter != nullptr && !parameter->name.empty()) text += parameter->name + '=';
    if (given[index].type == Type::image) {
      const Image& image = *given[index].image;
      text += format("{:#x} ({})", image.native->memory->handle, image.describe());
    } else if (given[index].type == Type::sampler) {
      text += format("{{{}}}", given[index].sampler->describe());
    } else {
      text += text_of_argument(arguments[index], parameter != nullptr ? parameter->type : Type::unknown);
    }
  }
  return text;
}

}  // namespace shim::runtime
