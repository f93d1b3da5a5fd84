// Sorts intervals in batches, and adds up what they cover.
#include "support/trace/sinks/time_union.hpp"

#include <algorithm>
#include <span>

namespace shim::trace {

void TimeUnion::add(uint64_t start, uint64_t duration) {
  constexpr size_t kMaxRecent = 1 << 17;
  recent_.push_back({start, start + duration});
  if (recent_.size() == kMaxRecent) fold_earliest(kMaxRecent / 2);
}

TimeUnion::Totals TimeUnion::finish() {
  fold_earliest(recent_.size());
  return totals_;
}

void TimeUnion::fold_earliest(size_t count) {
  std::sort(recent_.begin(), recent_.end(), [](const Interval& a, const Interval& b) { return a.start < b.start; });
  for (const Interval& interval : std::span(recent_).first(count)) {
    const uint64_t start = std::max(interval.start, folded_until_);
    const uint64_t gap = folded_until_ != 0 ? start - folded_until_ : 0;
    totals_.uncovered += gap;
    totals_.longest_gap = std::max(totals_.longest_gap, gap);
    folded_until_ = std::max(interval.end, start);
    totals_.covered += folded_until_ - start;
  }
  recent_.erase(recent_.begin(), recent_.begin() + ptrdiff_t(count));
}

}  // namespace shim::trace
