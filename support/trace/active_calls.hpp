// Reports the driver calls that are in progress when the process crashes or exits. ScopedDriverCall records them.
#pragma once

#include "support/trace/sink.hpp"

namespace shim::trace {

// A signal handler may call these. `cause` says why a call will not return, such as "SIGSEGV".

bool is_in_driver_call();

// Reports the calling thread's driver call. Returns false if it is in none.
bool report_own_active_call(Sink& sink, const char* cause);

void report_all_active_calls(Sink& sink, const char* cause);

}  // namespace shim::trace
