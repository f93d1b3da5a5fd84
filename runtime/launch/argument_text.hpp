// A launch's arguments as text, for the trace.
#pragma once

#include <span>
#include <string>

#include "runtime/launch/arguments.hpp"

namespace shim::runtime {

// Such as "a=2.5, x=0x7f3a00000000+0 (4096 bytes)". A buffer is its handle, its offset and its size.
// `arguments` are what the checks made of `given`.
std::string text_of_arguments(const Signature& signature, std::span<const backend::Argument> arguments,
                              std::span<const Argument> given);

}  // namespace shim::runtime
