// Tells the pivots of a factorisation from rounding errors.
//
// A pivot is what is left of an element after some products are subtracted. Where it is below their rounding errors,
// changing the matrix by no more than the factorisation already has would make it zero. This does not depend on how
// rows and columns are scaled.
#pragma once

#include "ops/view.hpp"

namespace shim::ops {

class Pivots {
 public:
  // This only queues the work. `matrix` is what was factored, for matrix_is_finite().
  Pivots(Queue& queue, const View& lower, const View& upper, const View* matrix = nullptr);
  // Waits for that work, and for none that was queued since. The rest need it.
  void fetch();

  std::span<const double> diagonal() const { return {numbers_.data(), count_}; }
  bool is_noise(uint64_t column, double pivot) const;
  // False too if its sum overflows.
  bool matrix_is_finite() const;

 private:
  const uint64_t count_;
  View found_;  // the pivots, the sizes of their terms, and the matrix's sum
  runtime::Ref<runtime::Event> ready_;
  std::vector<double> numbers_;
};

}  // namespace shim::ops
