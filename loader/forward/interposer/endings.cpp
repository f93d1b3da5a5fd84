// Replaces the C library's functions with which a process ends without its exit handlers, or decides how a signal ends
// it.
#include <alloca.h>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "loader/forward/interposer/linking.hpp"
#include "loader/forward/interposer/process.hpp"
#include "support/trace/termination_posix.hpp"

namespace shim::forward {
namespace {

using Handler = void (*)(int);

// The definitions that ours hide.
struct Originals {
  int (*sigaction)(int, const struct sigaction*, struct sigaction*);
  Handler (*signal)(int, Handler);
  Handler (*sysv_signal)(int, Handler);
  int (*execve)(const char*, char* const*, char* const*);
  int (*execvpe)(const char*, char* const*, char* const*);
};

// Signal handlers and the children of vfork() need them, and cannot look them up. So the constructor below does.
const Originals& originals() {
  static constinit Originals found{};
  if (found.execvpe != nullptr) return found;
  const auto find = []<class Pointer>(Pointer& pointer, const char* name) {
    pointer = reinterpret_cast<Pointer>(gpushim_real_dlsym(RTLD_NEXT, name));
  };
  find(found.sigaction, "sigaction");
  find(found.signal, "signal");
  find(found.sysv_signal, "__sysv_signal");
  find(found.execve, "execve");
  find(found.execvpe, "execvpe");
  trace::use_sigaction(found.sigaction);
  return found;
}

[[gnu::constructor]] void find_originals() { originals(); }

// The trace handles a signal only in place of the default action, and the program must see that action. Python and many
// others also restore it just before they send the signal to themselves.
Handler hide_trace_handler(int signal, Handler previous) {
  trace::handle_signal_if_default(signal);
  return trace::is_trace_handler(previous) ? SIG_DFL : previous;
}

// A search of PATH tries files that do not exist, and the process then goes on.
void finish_before_exec(const char* file, bool searches_path) {
  const bool is_bare_name = searches_path && std::strchr(file, '/') == nullptr;
  if (is_bare_name || access(file, X_OK) == 0) trace::finish_before_death();
}

// Calls execv or execvp for a function of the execl family. The array is on the stack, as a vfork() requires.
int execute_with_list(decltype(&execv) execute, const char* file, const char* first, va_list& list) {
  va_list counting;
  va_copy(counting, list);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) ++count;
  va_end(counting);
  auto** words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (size_t index = 1; index < count; ++index) words[index] = va_arg(list, char*);
  return execute(file, words);
}

}  // namespace
}  // namespace shim::forward

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's names
extern "C" {

// The workers of Python's multiprocessing end with this.
void _exit(int status) {
  shim::forward::finish_before_sudden_end();
  while (true) syscall(SYS_exit_group, status);
}

void _Exit(int status) noexcept { _exit(status); }

int sigaction(int number, const struct sigaction* action, struct sigaction* previous) noexcept {
  const int status = shim::forward::originals().sigaction(number, action, previous);
  if (status != 0) return status;
  shim::trace::handle_signal_if_default(number);
  if (previous != nullptr && shim::trace::is_trace_handler(previous->sa_handler)) *previous = {};
  return 0;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  return shim::forward::hide_trace_handler(number, shim::forward::originals().signal(number, handler));
}

// In strict ISO C, glibc's signal() is this.
sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return shim::forward::hide_trace_handler(number, shim::forward::originals().sysv_signal(number, handler));
}

int execve(const char* file, char* const* words, char* const* variables) noexcept {
  shim::forward::finish_before_exec(file, /*searches_path=*/false);
  return shim::forward::originals().execve(file, words, variables);
}

int execvpe(const char* file, char* const* words, char* const* variables) noexcept {
  shim::forward::finish_before_exec(file, /*searches_path=*/true);
  return shim::forward::originals().execvpe(file, words, variables);
}

int execv(const char* file, char* const* words) noexcept { return execve(file, words, environ); }

int execvp(const char* file, char* const* words) noexcept { return execvpe(file, words, environ); }

int execl(const char* file, const char* first, ...) noexcept {
  va_list list;
  va_start(list, first);
  const int status = shim::forward::execute_with_list(execv, file, first, list);
  va_end(list);
  return status;
}

int execlp(const char* file, const char* first, ...) noexcept {
  va_list list;
  va_start(list, first);
  const int status = shim::forward::execute_with_list(execvp, file, first, list);
  va_end(list);
  return status;
}
}
// NOLINTEND(bugprone-reserved-identifier)
