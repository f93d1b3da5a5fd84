// gpushim's calls into Python: the collector, the trace listener, the interrupt check and completion callbacks.
//
// Once the interpreter is finalizing, it ends any other thread that asks for the GIL, with pthread_exit(). Inside a
// callback, that would unwind through gpushim and its driver, and abort the process. So each callback holds a
// CallbackGuard. An atexit handler, which runs before finalization, disables callbacks and waits for those in progress.
#include "core.hpp"

// After Python.h.
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace python {
namespace {

std::atomic<bool> is_exiting{false};
std::atomic<int> active_guards{0};
thread_local int own_guards = 0;              // how many of active_guards are this thread's own guards
thread_local bool is_exiting_thread = false;  // the thread that finalizes is never ended

PyObject *collector = nullptr, *listener = nullptr;

// A Python exception, as PyErr_Fetch() returns it.
struct Exception {
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
};
// What a signal handler raised. It is kept here until the interrupted call returns.
thread_local Exception interruption;

// Runs `work` with the GIL, unless the interpreter is exiting.
template <class Work>
void with_gil(const Work& work) {
  const CallbackGuard guard;
  if (!guard.may_use_python()) return;
  const PyGILState_STATE state = PyGILState_Ensure();
  // An object may be released, and so be traced, while an exception is propagating.
  Exception propagating;
  PyErr_Fetch(&propagating.type, &propagating.value, &propagating.traceback);
  work();
  PyErr_Restore(propagating.type, propagating.value, propagating.traceback);
  PyGILState_Release(state);
}

// Discards a callback's result. An exception has no Python caller to go to, so it is reported as unraisable.
void finish_call(PyObject* callback, PyObject* result) {
  if (result == nullptr) PyErr_WriteUnraisable(callback);
  Py_XDECREF(result);
}

void collect(void* /*user*/, gpushim_device* /*device*/, uint64_t /*size*/) {
  with_gil([] { finish_call(collector, PyObject_CallNoArgs(collector)); });
}

void forward_trace_event(void* /*user*/, const gpushim_trace_event* event) {
  with_gil([&] { finish_call(listener, PyObject_CallFunction(listener, "(N)", to_python(*event))); });
}

// `user` is a reference to the callable.
void report_done(void* user, gpushim_status status) {
  with_gil([&] {
    auto* callback = static_cast<PyObject*>(user);
    finish_call(callback,
                PyObject_CallFunction(callback, "(N)", status == GPUSHIM_OK ? Py_NewRef(Py_None) : new_error(status)));
    Py_DECREF(callback);
  });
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

CallbackGuard::CallbackGuard() {
  ++own_guards;
  ++active_guards;
}

CallbackGuard::~CallbackGuard() {
  --active_guards;
  --own_guards;
}

bool CallbackGuard::may_use_python() const { return !is_exiting || (is_exiting_thread && Py_IsInitialized() != 0); }

PyObject* open_callbacks(CallScope& /*scope*/, Args args) {
  require_count(args, 2);
  collector = Py_NewRef(args[0]);
  listener = Py_NewRef(args[1]);
  pthread_atfork(nullptr, nullptr, [] { active_guards = own_guards; });  // a child has no other thread
  check(gpushim_collector_add(collect, nullptr));
  check(gpushim_interrupt_check_set(check_signals, nullptr));
  Py_RETURN_NONE;
}

PyObject* close_callbacks(CallScope& /*scope*/, Args /*args*/) {
  is_exiting_thread = true;
  is_exiting = true;
  while (active_guards > own_guards) {
    without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    if (PyErr_CheckSignals() != 0) return nullptr;
  }
  Py_RETURN_NONE;
}

PyObject* trace_listen(CallScope& /*scope*/, Args args) {
  require_count(args, 1);
  const gpushim_trace_listener function = args[0] == Py_True ? forward_trace_event : nullptr;
  call([&] { return gpushim_trace_listen(function, nullptr); });
  Py_RETURN_NONE;
}

PyObject* event_on_done(CallScope& /*scope*/, Args args) {
  require_count(args, 2);
  auto* event = static_cast<gpushim_event*>(handle_of(args[0], registry.event));
  if (is_exiting) {
    PyErr_SetString(PyExc_RuntimeError, "gpushim makes no callbacks once the interpreter is exiting: call wait()");
    throw PythonError();
  }
  PyObject* callback = Py_NewRef(args[1]);
  const gpushim_status status = without_gil([&] { return gpushim_event_on_done(event, report_done, callback); });
  if (status != GPUSHIM_OK) Py_DECREF(callback);
  check(status);
  Py_RETURN_NONE;
}

bool restore_interruption() {
  const Exception raised = std::exchange(interruption, {});
  if (raised.type != nullptr) PyErr_Restore(raised.type, raised.value, raised.traceback);
  return raised.type != nullptr;
}

}  // namespace python
