// Lets the host program end a call that is blocked on earlier work, as an interpreter must for Ctrl-C.
#pragma once

#include <cstdint>

namespace shim::interrupts {

// How long a blocked call waits between two checks.
inline constexpr uint64_t kIntervalNanoseconds = 50'000'000;

// A null function removes the check.
void set_check(int (*function)(void* user), void* user);
bool has_check();

// Fails with interrupted if the host's check says so. The host may run any code in it, calls of gpushim included.
void check();

// Waits with no time limit, through `wait_for(nanoseconds)`, which is false if the time ran out. Use it only where no
// queued work refers to the caller's memory, since the work goes on after an interruption.
template <class WaitFor>
void wait(const WaitFor& wait_for) {
  const uint64_t limit = has_check() ? kIntervalNanoseconds : UINT64_MAX;
  while (!wait_for(limit)) check();
}

}  // namespace shim::interrupts
