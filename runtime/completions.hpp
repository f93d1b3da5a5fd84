// Calls the application back when events complete.
//
// The drivers have callbacks of their own, but those may not call the driver, and CUDA's hold up their stream and never
// come after a kernel's fault. So one thread of gpushim's polls the events, and makes the calls. It starts with the
// first callback, and sleeps while there is none.
#pragma once

#include <exception>
#include <functional>

#include "runtime/queue.hpp"

namespace shim::runtime::completions {

// It is given null, or what a wait for the event threw. It must not throw.
using Callback = std::function<void(const std::exception_ptr& failure)>;

void add(Event& event, Callback callback);

// Call as the process exits. No driver is polled after that, so the remaining callbacks are never made.
void stop() noexcept;

}  // namespace shim::runtime::completions
