// Finishing a trace allocates, takes locks and calls drivers, none of which a signal handler may do. So the handler
// only sets a flag, and a watcher thread does the work.
#include "support/trace/termination_posix.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "support/os/machine.hpp"
#include "support/trace/termination.hpp"

namespace shim::trace {
namespace {

// The watcher polls. A pipe could be closed by the program, and macOS has no unnamed semaphores.
constexpr int kPollMilliseconds = 20;
// The interrupted thread waits this long in the handler. Then it goes on, because it may hold a lock that is needed.
constexpr int kHandlerWaitMilliseconds = 250;
// The process ends after this long, whether or not the trace is finished.
constexpr int kFinishLimitMilliseconds = 5000;

constexpr std::array kTerminationSignals{SIGINT, SIGTERM, SIGHUP};

int (*real_sigaction)(int, const struct sigaction*, struct sigaction*) = sigaction;
TerminationActions termination_actions;
std::atomic<pid_t> watched_process{0};  // a forked child inherits the handlers, but not the watcher
std::atomic<bool> is_finish_requested{false}, is_finish_done{false};
std::atomic<int> fatal_signal{0};

void sleep_for_milliseconds(int milliseconds) {
  const timespec duration{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  nanosleep(&duration, nullptr);
}

void request_finish_and_wait(int milliseconds) {
  is_finish_requested = true;
  for (int waited = 0; waited < milliseconds && !is_finish_done; ++waited) sleep_for_milliseconds(1);
}

void die_of(int signal) {
  const struct sigaction default_action {};
  real_sigaction(signal, &default_action, nullptr);
  kill(getpid(), signal);
}

void* enforce_finish_limit(void* /*unused*/) {
  sleep_for_milliseconds(kFinishLimitMilliseconds);
  die_of(fatal_signal);
  return nullptr;
}

void* watch(void* /*unused*/) {
  while (!is_finish_requested) {
    sleep_for_milliseconds(kPollMilliseconds);
    termination_actions.flush();
  }
  if (fatal_signal != 0) machine::start_thread(enforce_finish_limit, nullptr, machine::kServiceThreadStackSize);
  termination_actions.finish();
  is_finish_done = true;
  if (fatal_signal != 0) die_of(fatal_signal);
  return nullptr;
}

void handle_termination(int signal, siginfo_t* info, void* /*context*/) {
  // A handler that the program has installed since may call the one before it, and expects that one to return.
  struct sigaction current {};
  real_sigaction(signal, nullptr, &current);
  if (current.sa_sigaction != handle_termination) return;
  if (watched_process != getpid()) return die_of(signal);

  const int saved_errno = errno;
  const bool is_second_signal = fatal_signal.exchange(signal) != 0;
  // A program that sends itself the signal holds none of our locks, and does not expect to go on.
  const bool is_from_itself = info->si_code <= 0 && info->si_pid == getpid();
  if (!is_second_signal) request_finish_and_wait(is_from_itself ? kFinishLimitMilliseconds : kHandlerWaitMilliseconds);
  if (is_second_signal || is_from_itself || is_finish_done) die_of(signal);
  errno = saved_errno;
}

}  // namespace

void use_sigaction(int (*real)(int, const struct sigaction*, struct sigaction*)) { real_sigaction = real; }

bool is_trace_handler(void (*handler)(int)) {
  return reinterpret_cast<void*>(handler) == reinterpret_cast<void*>(handle_termination);
}

void handle_signal_if_default(int signal) {
  const bool is_ours = std::count(kTerminationSignals.begin(), kTerminationSignals.end(), signal) != 0;
  if (!is_ours || watched_process != getpid() || is_finish_done) return;
  struct sigaction action {};
  real_sigaction(signal, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_sigaction = handle_termination;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  real_sigaction(signal, &action, nullptr);
}

void watch_for_termination(TerminationActions actions) {
  if (watched_process == getpid()) return;
  termination_actions = actions;
  is_finish_requested = false;
  is_finish_done = false;
  fatal_signal = 0;
  // The watcher calls drivers, so it gets the usual size of stack.
  constexpr uint64_t kStackSize = uint64_t{8} << 20;
  if (!machine::start_thread(watch, nullptr, kStackSize)) return;
  watched_process = getpid();

  for (const int signal : kTerminationSignals) handle_signal_if_default(signal);
}

void finish_before_death() noexcept {
  if (watched_process == getpid()) request_finish_and_wait(kFinishLimitMilliseconds);
}

}  // namespace shim::trace
