#include "backends/poll.hpp"

#include <algorithm>
#include <chrono>

#include "support/os/machine.hpp"

namespace shim::backend {

// Sleeps of a 32nd of the time so far make the wait at most about 3% too long.
uint64_t poll_interval(uint64_t waited) { return std::clamp<uint64_t>(waited / 32, 20'000, 2'000'000); }

bool poll(const std::function<bool()>& done, uint64_t nanoseconds, bool spin) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  while (!done()) {
    const auto waited = uint64_t(std::chrono::nanoseconds(Clock::now() - start).count());
    if (waited >= nanoseconds) return false;
    if (spin && waited < kSpinNanoseconds) continue;
    machine::sleep(std::min(poll_interval(waited), nanoseconds - waited));
  }
  return true;
}

}  // namespace shim::backend
