// Tells which run a process belongs to. A run is the process that was given GPUSHIM_TRACE, with all its descendants.
// The processes of one run share a trace file, and the next run overwrites it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace shim::trace {

// `gpushim trace` sets this to the id of the run that it starts. The id begins with the command's process id and a
// dash.
inline constexpr const char* kRunVariable = "GPUSHIM_TRACE_RUN";

// This process, as a trace describes it.
struct Process {
  // For a trace that the environment has asked for.
  static Process in_inherited_run();
  // For a trace that the program has switched on.
  static Process in_new_run();

  // Such as "process 4242, rank 3".
  std::string label() const;
  // Such as "python3, process 4242, rank 3".
  std::string title() const;

  std::string run_id;
  uint64_t id = 0;
  std::string name{};              // empty where the system does not tell
  std::optional<uint64_t> rank{};  // in a job of MPI, Slurm or torchrun
  bool is_first_of_run = false;
  // It was forked, and has not executed a program since. Such a process usually ends with _exit().
  bool is_forked = false;
};

}  // namespace shim::trace
