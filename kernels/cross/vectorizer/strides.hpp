// The rules by which a stride passes through an operation. The analysis and the code that checks strides both use them.
#pragma once

#include "kernels/cross/vectorizer/steps.hpp"

namespace shim::cross::vectorizer {

inline constexpr Shape kVarying{.is_varying = true};

// What the vector code must do before it relies on the stride of an operation's result.
enum class StrideCheck {
  none,      // the stride holds if those of the operands do
  range,     // the result is a field of bits that could wrap around. It does not if lane 0 is within `limit`
  each_lane  // the stride is a guess, as for a clamped index, so the whole vector must be compared
};

struct StrideRule {
  Shape shape;
  StrideCheck check = StrideCheck::none;
  int64_t limit = 0;  // the highest value that lane 0 may have, or the lowest if the stride is negative
};

// For an elementwise operation, with the shapes of its operands in `shapes`.
StrideRule stride_rule(const ScalarCode& code, const Operation& operation, const std::vector<Shape>& shapes,
                       uint64_t lanes);

// Whether it is an integer division or remainder whose divisor is not a constant.
bool divides_by_variable(const ScalarCode& code, const Operation& operation);

// How a load or a store reaches memory.
struct Access {
  enum class Pattern {
    uniform,     // all lanes use one address
    broadcast,   // it is a load, and they probably do
    contiguous,  // the lanes' elements lie in one short stretch of memory
    scattered
  };

  Access(const ScalarCode& code, const Operation& operation, const std::vector<Shape>& shapes);

  bool has_gaps() const { return pitch != elements.size(); }

  ValueIds elements;  // of one lane
  std::string type;   // of each element
  uint64_t size;      // of each element, in bytes
  Pattern pattern = Pattern::scattered;
  uint64_t pitch = 0;        // if it is contiguous, the distance from one lane to the next, in elements
  bool is_reversed = false;  // if it is contiguous, lane 0 has the highest address
};

}  // namespace shim::cross::vectorizer
