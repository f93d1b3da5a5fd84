// The time that is covered by a set of intervals, which may overlap and may come out of order.
#pragma once

#include <cstdint>
#include <vector>

namespace shim::trace {

// Its memory is bounded: old intervals are folded into the totals. An interval that comes tens of thousands of
// intervals late counts only from the end of those.
class TimeUnion {
 public:
  // In nanoseconds.
  struct Totals {
    uint64_t covered = 0;
    uint64_t uncovered = 0;  // between the first interval and the last
    uint64_t longest_gap = 0;
  };

  void add(uint64_t start, uint64_t duration);
  // Call it after the last add().
  Totals finish();

 private:
  struct Interval {
    uint64_t start, end;
  };

  void fold_earliest(size_t count);

  std::vector<Interval> recent_;
  Totals totals_;
  uint64_t folded_until_ = 0;
};

}  // namespace shim::trace
