// The start and the end of a process under `gpushim trace`.
#pragma once

#include <atomic>

namespace shim::forward {

// False until the interposer's constructor has run. Before that, the process may be setting up its allocator.
inline std::atomic<bool> has_process_started{false};

// For an end that runs no exit handlers. A signal handler, or the child of a vfork(), may call it.
void finish_before_sudden_end() noexcept;

}  // namespace shim::forward
