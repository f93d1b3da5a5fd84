// Compares one buffer with the same buffer of the reference device.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/subcommands/run_argument.hpp"

namespace gpushim::cli {

// What --tolerance has set. The rest follows from each buffer's type and values.
struct ToleranceOption {
  std::optional<double> relative, absolute;
};

// Throws UsageError.
ToleranceOption parse_tolerance(const std::string& text);

// Two finite floats agree if they are at most `absolute + relative * |reference|` apart.
struct Tolerance {
  double relative = 0, absolute = 0;
};

struct ElementPair {
  uint64_t index = 0;            // in row-major order
  std::string reference, value;  // the bytes of each
};

struct Difference {
  size_t position = 0;     // of the argument
  uint64_t compared = 0;   // the count of elements, without padding
  uint64_t differing = 0;  // how many of them do not agree
  std::vector<ElementPair> first;
  // The largest difference among the elements that do not agree, or among all if all agree. It is exact for integers.
  // It is infinite if only one value is a NaN or an infinity.
  std::variant<uint64_t, double> largest;
  uint64_t largest_index = 0;
  std::optional<Tolerance> tolerance;  // only floats and normalised images have one
};

// `parameter` tells which bytes of the buffer are padding. Those are undefined, and are not compared.
Difference compare_buffers(const Argument& reference, const Argument& other, const gpushim_parameter& parameter,
                           const ToleranceOption& option);

}  // namespace gpushim::cli
