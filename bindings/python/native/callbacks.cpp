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

// What a signal handler raised, until the interrupted call returns. ctypes allows no exception to be set meanwhile.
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
  const auto address = reinterpret_cast<unsigned long long>(event);
  with_gil([&] { finish_call(listener, PyObject_CallFunction(listener, "K", address)); });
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

PyObject* open_callbacks(PyObject* /*module*/, PyObject* given) {
  if (PyArg_ParseTuple(given, "OO", &collector, &listener) == 0) return nullptr;
  Py_INCREF(collector);
  Py_INCREF(listener);
  pthread_atfork(nullptr, nullptr, [] { threads_inside = own_entries; });  // a child has no other thread
  gpushim_status status = gpushim_collector_add(collect, nullptr);
  if (status == GPUSHIM_OK) status = gpushim_interrupt_check_set(check_signals, nullptr);
  return status == GPUSHIM_OK ? Py_NewRef(Py_None) : raise(status);
}

PyObject* close_callbacks(PyObject* /*module*/, PyObject* /*nothing*/) {
  has_closed_it = true;
  is_closed = true;
  while (threads_inside > own_entries) {
    without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    if (PyErr_CheckSignals() != 0) return nullptr;
  }
  Py_RETURN_NONE;
}

PyObject* is_shut_out(PyObject* /*module*/, PyObject* /*nothing*/) { return PyBool_FromLong(!Gate().is_open()); }

PyObject* listen(PyObject* /*module*/, PyObject* is_on) {
  const gpushim_trace_listener function = is_on == Py_True ? give_event : nullptr;
  const gpushim_status status = without_gil([&] { return gpushim_trace_listen(function, nullptr); });
  return status == GPUSHIM_OK ? Py_NewRef(Py_None) : raise(status);
}

PyObject* raise_interruption(PyObject* /*module*/, PyObject* /*nothing*/) {
  const Exception raised = std::exchange(interruption, {});
  if (raised.type == nullptr) Py_RETURN_NONE;
  PyErr_Restore(raised.type, raised.value, raised.traceback);
  return nullptr;
}

}  // namespace python
