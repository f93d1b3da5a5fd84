// Runs a child process with posix_spawn.
#include "support/os/child_process_posix.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "support/error.hpp"
#include "support/os/process.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

namespace shim {
namespace {

std::vector<std::string> environment_for(const ChildProcess& child) {
  std::vector<std::string> variables = child.extra_variables;
  if (is_privileged() || environ == nullptr) return variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const bool is_needed = variable.starts_with("PATH=") || variable.starts_with("LD_LIBRARY_PATH=");
    const bool is_inherited = child.inherits_environment && !variable.starts_with("GPUSHIM_");
    if (is_needed || is_inherited) variables.emplace_back(variable);
  }
  return variables;
}

void init_spawn_attributes(posix_spawnattr_t& attributes, const ChildProcess& child) {
  posix_spawnattr_init(&attributes);
  // The child must not inherit the signals that the application blocks or ignores.
  sigset_t no_signals, all_signals;
  sigemptyset(&no_signals);
  sigfillset(&all_signals);
  posix_spawnattr_setsigmask(&attributes, &no_signals);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  // A child with a timeout gets its own process group, which can be killed whole. Ctrl-C does not reach that group.
  if (child.timeout_seconds != 0) flags |= POSIX_SPAWN_SETPGROUP;
  posix_spawnattr_setflags(&attributes, short(flags));
}

}  // namespace

int spawn_child(pid_t& process, const ChildProcess& child, const Path& output, std::optional<int> input) {
  std::vector<std::string> words{child.program};
  words.insert(words.end(), child.arguments.begin(), child.arguments.end());
  std::vector<std::string> variables = environment_for(child);
  const auto argv = pointers_to(words);
  const auto environment = pointers_to(variables);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (input) {
    posix_spawn_file_actions_adddup2(&files, *input, STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  init_spawn_attributes(attributes, child);

  // A program that was just written can be busy: a child that another thread has forked holds the file open for
  // writing until that child's own exec.
  constexpr int kMaxTries = 50;
  int error = 0;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    error = posix_spawn(&process, child.program.c_str(), &files, &attributes, argv.data(), environment.data());
    if (error != ETXTBSY) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

std::optional<int> wait_for_child(pid_t process, uint64_t timeout_seconds) {
  const bool has_timeout = timeout_seconds != 0;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(timeout_seconds);
  while (true) {
    int status = 0;
    const pid_t ended = waitpid(process, &status, has_timeout ? WNOHANG : 0);
    if (ended > 0 || (ended < 0 && errno != EINTR)) return status;
    if (has_timeout && std::chrono::steady_clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

std::string failure_in_wait_status(int status) {
  if (WIFSIGNALED(status)) return format("signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) != 0 ? format("exit status {}", WEXITSTATUS(status)) : "";
}

const char* const kProgramSuffix = "";

ChildResult run_child(const ChildProcess& child, const Path& output) {
  pid_t process = 0;
  const int error = spawn_child(process, child, output);
  if (error != 0) return {"it could not be started: " + std::generic_category().message(error)};
  const std::optional<int> status = wait_for_child(process, child.timeout_seconds);
  if (status) return {failure_in_wait_status(*status)};
  kill(-process, SIGKILL);
  wait_for_child(process, 1);  // only briefly, because a process that is stuck in a driver may never die
  return {.failure = kChildTimedOut, .timed_out = true};
}

std::vector<Path> program_folders() {
  const std::string listed = environment_variable("PATH") + ":/usr/local/bin:/usr/bin";
  std::vector<Path> folders;
  for (const std::string_view folder : split(listed, ':')) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

}  // namespace shim
