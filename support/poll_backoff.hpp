// Decides whether a thread polls briefly before it blocks.
//
// Polling pays only if the wait is short, and if the awaited thread has a core of its own. Otherwise it wastes a core,
// and may even keep that thread from running. So each poll that fails is followed by a longer run of waits that block
// at once, after which polling is tried again. bench/heuristics.cpp measures the gain.
#pragma once

#include <algorithm>
#include <cstdint>

namespace shim {

class PollBackoff {
 public:
  // Call once for each wait.
  bool should_poll() {
    if (waits_to_skip_ == 0) return true;
    --waits_to_skip_;
    return false;
  }

  // Call after each poll. It succeeded if the wait ended before the time for polling ran out.
  void report(bool succeeded, uint32_t max_pause) {
    pause_ = succeeded ? 0 : std::min(2 * pause_ + 1, max_pause);
    waits_to_skip_ = pause_;
  }

 private:
  uint32_t pause_ = 0;  // how many waits were skipped after the latest poll
  uint32_t waits_to_skip_ = 0;
};

}  // namespace shim
