// Lets a trace be finished when the process is ended from outside, as by Ctrl-C.
#pragma once

namespace shim::trace {

struct TerminationActions {
  void (*flush)();   // called now and then, so that a process that hangs or is killed has written its events
  void (*finish)();  // called once, before the process ends
};

// Handles SIGINT, SIGTERM and SIGHUP, but only those for which the program has no handler of its own. The process still
// dies of the signal. The actions run on a thread of their own. Each process must call this, a forked one too.
void watch_for_termination(TerminationActions actions);

}  // namespace shim::trace
