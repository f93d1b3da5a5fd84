// What the interposer needs in order to hide the trace's handler of SIGINT, SIGTERM and SIGHUP from the program.
#pragma once

#include <csignal>

#include "support/trace/trace.hpp"

namespace shim::trace {

// The interposer replaces sigaction, so it gives the trace the real one.
void use_sigaction(int (*real)(int, const struct sigaction*, struct sigaction*));

// A signal handler may call these two.

bool is_trace_handler(void (*handler)(int));
// It does nothing for any other signal, or in a process that has no trace to finish.
void handle_signal_if_default(int signal);

}  // namespace shim::trace
