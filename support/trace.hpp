// Where trace lines go.
#pragma once

#include <atomic>
#include <string_view>

namespace shim::trace {

// True until GPUSHIM_TRACE is first read, and from then on while tracing. So with tracing off a call costs one load.
inline std::atomic<bool> maybe_on{true};

bool is_on();

inline bool enabled() { return maybe_on.load(std::memory_order_relaxed) && is_on(); }

// Acts on a value of GPUSHIM_TRACE. If that fails, tracing goes on as it was.
void configure(std::string_view value);

// Writes "[source] text" as one line, if tracing is on.
void line(std::string_view source, std::string_view text);

}  // namespace shim::trace
