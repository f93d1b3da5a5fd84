// gpushim's calls into Python: the collector, the trace listener and the interrupt check.
//
// Once the interpreter is finalizing, it ends any other thread that asks for the GIL, with pthread_exit(). Inside a
// callback, that would unwind through gpushim and its driver, and abort the process. So each callback passes a gate.
// An atexit handler closes it, which is before finalizing begins, and waits for the threads that are inside.
#include "core.hpp"

// After Python.h.
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace python {
namespace {

std::atomic<bool> is_closed{false};
std::atomic<int> threads_inside{0};
thread_local int own_entries = 0;
thread_local bool has_closed_it = false;  // the thread that finalizes is never ended

PyObject *collector = nullptr, *listener = nullptr;

// What a signal handler raised, until the interrupted call returns.
struct Exception {
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
};
thread_local Exception interruption;

// Runs `work` with the GIL, unless the gate is closed.
template <class Work>
void with_gil(const Work& work) {
  const Gate gate;
  if (!gate.is_open()) return;
  const PyGILState_STATE state = PyGILState_Ensure();
  // An object may be released, and so be traced, while an exception is on its way up.
  Exception rising;
  PyErr_Fetch(&rising.type, &rising.value, &rising.traceback);
  work();
  PyErr_Restore(rising.type, rising.value, rising.traceback);
  PyGILState_Release(state);
}

// Takes what a callback returned. An exception has no caller to go to.
void finish_call(PyObject* callback, PyObject* result) {
  if (result == nullptr) PyErr_WriteUnraisable(callback);
  Py_XDECREF(result);
}

void collect(void* /*user*/, gpushim_device* /*device*/, uint64_t /*size*/) {
  with_gil([] { finish_call(collector, PyObject_CallNoArgs(collector)); });
}

void give_event(void* /*user*/, const gpushim_trace_event* event) {
  with_gil([&] { finish_call(listener, PyObject_CallFunction(listener, "(N)", to_python(*event))); });
}

int check_signals(void* /*user*/) {
  bool has_raised = false;
  with_gil([&] {
    has_raised = PyErr_CheckSignals() != 0;
    if (has_raised) PyErr_Fetch(&interruption.type, &interruption.value, &interruption.traceback);
  });
  return has_raised ? 1 : 0;
}

}  // namespace

Gate::Gate() {
  ++own_entries;
  ++threads_inside;
}

Gate::~Gate() {
  --threads_inside;
  --own_entries;
}

bool Gate::is_open() const { return !is_closed || (has_closed_it && Py_IsInitialized() != 0); }

PyObject* open_callbacks(Scope& /*scope*/, Given given) {
  require_count(given, 2);
  collector = Py_NewRef(given[0]);
  listener = Py_NewRef(given[1]);
  pthread_atfork(nullptr, nullptr, [] { threads_inside = own_entries; });  // a child has no other thread
  check(gpushim_collector_add(collect, nullptr));
  check(gpushim_interrupt_check_set(check_signals, nullptr));
  Py_RETURN_NONE;
}

PyObject* close_callbacks(Scope& /*scope*/, Given /*given*/) {
  has_closed_it = true;
  is_closed = true;
  while (threads_inside > own_entries) {
    without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    if (PyErr_CheckSignals() != 0) return nullptr;
  }
  Py_RETURN_NONE;
}

PyObject* trace_listen(Scope& /*scope*/, Given given) {
  require_count(given, 1);
  const gpushim_trace_listener function = given[0] == Py_True ? give_event : nullptr;
  call([&] { return gpushim_trace_listen(function, nullptr); });
  Py_RETURN_NONE;
}

bool restore_interruption() {
  const Exception raised = std::exchange(interruption, {});
  if (raised.type != nullptr) PyErr_Restore(raised.type, raised.value, raised.traceback);
  return raised.type != nullptr;
}

}  // namespace python
