// Waits for a queue or an event, in a way that Ctrl-C can interrupt.
#include "core.hpp"

// After Python.h.
#include <algorithm>

namespace python {
namespace {

// A wait lets Python's signal handlers run this often.
constexpr uint64_t kSignalCheckNanoseconds = 50'000'000;

// `wait` is gpushim_queue_wait or gpushim_event_wait. Returns false if the time ran out.
template <class Handle>
bool wait_interruptibly(gpushim_status (*wait)(Handle*, uint64_t), Handle* handle, uint64_t nanoseconds) {
  const bool has_limit = nanoseconds != GPUSHIM_FOREVER;
  while (true) {
    const uint64_t slice = std::min(nanoseconds, kSignalCheckNanoseconds);
    const gpushim_status status = without_gil([&] {
      const gpushim_status first = wait(handle, slice);
      // Only a wait without a time limit frees all the resources that the finished work was holding.
      return first == GPUSHIM_OK && !has_limit ? wait(handle, GPUSHIM_FOREVER) : first;
    });
    if (status != GPUSHIM_TIMEOUT) {
      check(status);
      release_finished_owners();
      return true;
    }
    if (PyErr_CheckSignals() != 0) throw PythonError();
    if (has_limit) nanoseconds -= slice;
    if (nanoseconds == 0) return false;
  }
}

template <class Handle>
PyObject* wait_with(gpushim_status (*wait)(Handle*, uint64_t), PyObject* type, CallScope& scope, Args args) {
  require_count(args, 2);
  auto* handle = static_cast<Handle*>(handle_of(args[0], type));
  return PyBool_FromLong(wait_interruptibly(wait, handle, size_of(scope, args[1])) ? 1 : 0);
}

}  // namespace

void wait_for(gpushim_queue* queue) { wait_interruptibly(gpushim_queue_wait, queue, GPUSHIM_FOREVER); }

PyObject* queue_wait(CallScope& scope, Args args) { return wait_with(gpushim_queue_wait, registry.queue, scope, args); }

PyObject* event_wait(CallScope& scope, Args args) { return wait_with(gpushim_event_wait, registry.event, scope, args); }

}  // namespace python
