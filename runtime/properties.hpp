// Properties of devices and kernels, by name. docs/reference/properties.md lists them.
#pragma once

#include <optional>

#include "runtime/device.hpp"

namespace shim::runtime {

backend::Properties properties_of(const backend::Kernel& kernel, const backend::DeviceInfo& device);

// The object is a device or a kernel. Null past the last.
const char* property_name(Object& object, size_t index);

// The result lasts as long as the object. The exception is an integer that changes, such as free_memory: it is stored
// in `changing`, and the result refers to that.
const backend::Value& property(Object& object, std::string_view name, backend::Value& changing);

// As GPUSHIM_REAL says, or else f64 where the device has it.
Type default_real(const Device& device);

// The type that a value of GPUSHIM_REAL names. An empty value gives nothing. Fails with invalid_argument.
std::optional<Type> parse_real_setting(std::string_view value);

}  // namespace shim::runtime
