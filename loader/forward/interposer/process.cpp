// The start and the end of a process under `gpushim trace`. The interposer is loaded into every process that the
// command starts, and most never call a driver. So it opens the trace only at the first driver call.
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>

#include "loader/forward/cuda/cupti.hpp"
#include "loader/forward/interposer/linking.hpp"
#include "support/text.hpp"
#include "support/trace/interposer.hpp"

// Unlike atexit, this can register a handler that belongs to no library. libc++'s cxxabi.h does not declare it.
extern "C" int __cxa_atexit(void (*handler)(void*), void* argument,
                            void* library) noexcept;  // NOLINT(bugprone-reserved-identifier)

namespace shim::forward {
namespace {

// The process that `gpushim trace` has become, and what it says if it ends without a driver call. Its children say
// nothing, because compilers and shells would fill the screen.
pid_t command_process = 0;
const std::string* nothing_seen_message = nullptr;

// A signal handler may call it.
void say_if_nothing_was_seen() {
  if (getpid() != command_process || trace::has_been_used()) return;
  command_process = 0;
  console::write(console::Stream::errors, *nothing_seen_message);
}

void finish_after_all_libraries(void* /*unused*/) {
  say_if_nothing_was_seen();
  trace::finish();
}

void finish_before_sudden_end() {
  say_if_nothing_was_seen();
  trace::finish_before_death();
}

// After a KeyboardInterrupt, Python restores the default action of SIGINT, and sends that to itself. Many programs end
// so.
void finish_if_fatal(int signal) {
  if (signal != SIGINT && signal != SIGTERM && signal != SIGHUP) return;
  struct sigaction action {};
  if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) finish_before_sudden_end();
}

// These are looked up beforehand, because a signal handler may need them.
int (*next_kill)(pid_t, int) = nullptr;
int (*next_raise)(int) = nullptr;

void find_next_functions() {
  next_kill = reinterpret_cast<decltype(next_kill)>(gpushim_real_dlsym(RTLD_NEXT, "kill"));
  next_raise = reinterpret_cast<decltype(next_raise)>(gpushim_real_dlsym(RTLD_NEXT, "raise"));
}

// The interposer has its own copy of the unwinder, so that it forces no libgcc on the program. That copy aborts if the
// program's own unwinds through us, as for an exception from a driver, before it has ever run.
void initialise_unwinder() {
  _Unwind_Backtrace([](_Unwind_Context* /*frame*/, void* /*unused*/) { return _URC_END_OF_STACK; }, nullptr);
}

[[gnu::constructor]] void start_process() {
  find_next_functions();
  initialise_unwinder();
  trace::take_over_finishing();
  // This is registered before the C library registers the destructors of all libraries, and so runs after them.
  __cxa_atexit(finish_after_all_libraries, nullptr, nullptr);

  const std::string& trace = settings::get(Setting::trace);
  const bool is_command = environment_variable(trace::kRunVariable).starts_with(format("{}-", getpid()));
  if (!is_command || trace.empty() || settings::is_off(trace)) return;
  nothing_seen_message = new std::string(format("[gpushim] {}, was never seen to call a CUDA or OpenCL driver itself\n",
                                                trace::Process::in_new_run().title()));
  command_process = getpid();
  trace::reset_file();
}

}  // namespace
}  // namespace shim::forward

// The search and the probe also skip a library that has this, so that neither takes the interposer for a driver.
extern "C" const shim::trace::Interposer* gpushim_interposer() {
  static const shim::trace::Interposer offered = [] {
    shim::trace::Interposer interposer = shim::trace::describe_own_trace();
    interposer.find_symbol = gpushim_real_dlsym;
    interposer.use_cupti = shim::forward::cupti::use;
    return interposer;
  }();
  return &offered;
}

// The workers of Python's multiprocessing end with this, which runs no exit handlers.
extern "C" void _exit(int status) {  // NOLINT(bugprone-reserved-identifier)
  shim::forward::finish_before_sudden_end();
  while (true) syscall(SYS_exit_group, status);
}

extern "C" void _Exit(int status) noexcept { _exit(status); }  // NOLINT(bugprone-reserved-identifier)

extern "C" int kill(pid_t process, int signal) noexcept {
  using namespace shim::forward;
  if (next_kill == nullptr) find_next_functions();
  if (process == getpid()) finish_if_fatal(signal);
  return next_kill(process, signal);
}

extern "C" int raise(int signal) noexcept {
  using namespace shim::forward;
  if (next_raise == nullptr) find_next_functions();
  finish_if_fatal(signal);
  return next_raise(signal);
}
