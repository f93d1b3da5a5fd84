// Under `gpushim trace`, a process can have two copies of gpushim: the program's own, and the one in the interposer
// (loader/forward/interposer). The program's copy then sends its events to the interposer's, so there is one trace.
#pragma once

#include <string_view>

#include "support/trace/sink.hpp"

namespace shim::trace {

// What the interposer offers to the other copies. Its exported function gpushim_interposer() returns this.
struct Interposer {
  // The other members are used only by a copy of the same version.
  const char* version;
  Sink* sink;  // feeds the interposer's trace
  uint64_t (*thread_number)();
  bool (*is_profiled)(std::string_view source);
  void (*add_work_collector)(void (*collect)());
  // The C library's dlsym. gpushim traces its own driver calls, so its look-ups must not be wrapped too.
  void* (*find_symbol)(void* library, const char* name);
  // A process has one user of CUPTI, so a relinked program leaves it to the interposer.
  const char* (*use_cupti)(int driver_version);
};

// Null if the process has no interposer, or if this copy of gpushim is the interposer's own.
const Interposer* find_interposer();

// The rest is for the interposer's own copy.

// Fills in the members that concern the trace.
Interposer describe_own_trace();

// Declares that the caller will end the trace, with finish() or finish_before_death(), however the process ends.
void take_over_finishing();
void finish();

// Empties the file that GPUSHIM_TRACE names, if an earlier run has written it. It starts no trace.
void reset_file() noexcept;

// Whether this process, or the one that it was forked from, has asked whether it is traced. Each driver call asks.
bool has_been_used();

}  // namespace shim::trace
