#include "backends/backend.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/text.hpp"

namespace shim::backend {

bool poll(const std::function<bool()>& done, uint64_t nanoseconds, bool spin) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  while (!done()) {
    const auto waited = uint64_t(std::chrono::nanoseconds(Clock::now() - start).count());
    if (waited >= nanoseconds) return false;
    if (spin && waited < kSpinNanoseconds) continue;
    // Sleeps of a 32nd of the time so far make the wait at most about 3% too long.
    const uint64_t step = std::clamp<uint64_t>(waited / 32, 20'000, 2'000'000);
    std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(step, nanoseconds - waited)));
  }
  return true;
}

// No driver query gives this. The figures are those of NVIDIA's samples.
uint64_t nvidia_cores_per_unit(int major, int minor) {
  switch (major) {
    case 1: return 8;
    case 2: return minor == 0 ? 32 : 48;
    case 3: return 192;
    case 6:
    case 8: return minor == 0 ? 64 : 128;
    case 7: return 64;
    default: return major >= 5 ? 128 : 0;
  }
}

std::string uuid_text(std::span<const unsigned char, 16> bytes) {
  std::string text;
  for (size_t index = 0; index < bytes.size(); ++index) {
    text += sprint("{}{:02x}", index == 4 || index == 6 || index == 8 || index == 10 ? "-" : "", bytes[index]);
  }
  return text;
}

}  // namespace shim::backend
