// Polls for a condition that has no blocking wait.
#pragma once

#include <cstdint>
#include <functional>

namespace shim::backend {

// As a time limit in nanoseconds, this means no limit.
inline constexpr uint64_t kForever = UINT64_MAX;

// How long poll() spins. Waking from a sleep costs tens of microseconds, which is a small share of a longer wait.
inline constexpr uint64_t kSpinNanoseconds = 2'000'000;

// An event, or making a context current, would add noticeably to a wait that is no longer than this.
inline constexpr uint64_t kQuickWaitNanoseconds = 50'000;

// How long to sleep before the next poll, after waiting that many nanoseconds.
uint64_t poll_interval(uint64_t waited);

// Calls `done` until it returns true, and returns false if the time runs out first. It sleeps between calls. With
// `spin`, it does not sleep during the first kSpinNanoseconds.
bool poll(const std::function<bool()>& done, uint64_t nanoseconds, bool spin);

}  // namespace shim::backend
