// Appends integers to the text of a launch. format() is avoided, because little of its code is still in the processor's
// cache by a framework's next launch.
#pragma once

#include <array>
#include <string>

#include "support/trace/buffer_writer.hpp"

namespace shim::forward {

template <class Integer>
void append_decimal(std::string& text, Integer number) {
  std::array<char, 24> digits;
  trace::BufferWriter writer{digits.data()};
  writer.put_decimal(number);
  text.append(digits.data(), size_t(writer.cursor - digits.data()));
}

inline void append_hexadecimal(std::string& text, uint64_t number) {
  std::array<char, 24> digits;
  trace::BufferWriter writer{digits.data()};
  writer.put(number != 0 ? "0x" : "0x0");
  if (number != 0) writer.put_hexadecimal(number);
  text.append(digits.data(), size_t(writer.cursor - digits.data()));
}

}  // namespace shim::forward
