// Windows runs the handler of Ctrl-C on a new thread, so the handler can finish the trace itself.
#include <windows.h>

#include <csignal>

#include "support/trace/termination.hpp"
#include "support/trace/trace.hpp"

namespace shim::trace {
namespace {

TerminationActions termination_actions;

void handle_termination(int /*signal*/) {
  termination_actions.finish();
  ExitProcess(STATUS_CONTROL_C_EXIT);  // what the system does if there is no handler
}

}  // namespace

void watch_for_termination(TerminationActions actions) {
  termination_actions = actions;
  const auto previous = std::signal(SIGINT, handle_termination);
  if (previous != SIG_DFL) std::signal(SIGINT, previous);
}

// Only a crash calls it here, and the crashing thread may hold the trace's lock.
void finish_before_death() noexcept {}

}  // namespace shim::trace
