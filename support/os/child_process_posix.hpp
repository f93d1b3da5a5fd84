// The steps of run_child(), which WaitingChild takes one at a time.
#pragma once

#include <sys/types.h>

#include <optional>

#include "support/os/child_process.hpp"

namespace shim {

// The child's stdin is the descriptor `input`, or else empty. Returns an errno value, or 0.
int spawn_child(pid_t& process, const ChildProcess& child, const Path& output, std::optional<int> input = {});

// Returns the wait status, or nothing after a timeout. The status is 0 if the application has reaped the child.
std::optional<int> wait_for_child(pid_t process, uint64_t timeout_seconds = 0);

// Such as "exit status 1"; empty for a success.
std::string failure_in_wait_status(int status);

}  // namespace shim
