// Probes play a host program from its start to its exit, each in a new process of this program. They cannot be plain
// cases: by then the drivers are open, and doctest has put its own signal handlers over any others.
#pragma once

#include <functional>
#include <string>

namespace conformance {

// Runs a probe on the device under test. Returns what it printed, then a line that says how it ended.
std::string probe(const std::string& name);

// The new process's side. `select_device` makes its first call to gpushim.
[[noreturn]] void run_probe_and_exit(const std::string& name, const std::function<void()>& select_device);

}  // namespace conformance
