// What the dispatcher offers to the other files of this folder.
#pragma once

#include "support/trace/sink.hpp"

namespace shim::trace {

// The current sink, or null. It takes no lock, so a signal handler may call it.
Sink* sink_for_crash_report();

}  // namespace shim::trace
