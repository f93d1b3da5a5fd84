// The child's stdin is a socket, since a pipe has two faults here. Writing to a child that has died would raise SIGPIPE
// in the application. And if the application forks, the copy of our end would keep the child from seeing the end.
#include "support/os/waiting_child.hpp"

#ifdef __linux__
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "support/error.hpp"
#include "support/os/process.hpp"

namespace shim {
namespace {

// Returns the child's id, or 0.
pid_t spawn_with_input(std::vector<std::string> words, int input, const Path& output) {
  std::vector<std::string> variables;
  for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
    const std::string value = environment_variable(name);
    if (!value.empty()) variables.push_back(format("{}={}", name, value));
  }
  const auto argv = pointers_to(words);
  const auto environment = pointers_to(variables);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // The child must not inherit the signals that the application blocks or ignores.
  sigset_t no_signals, all_signals;
  sigemptyset(&no_signals);
  sigfillset(&all_signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &no_signals);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t process = 0;
  const int error = posix_spawn(&process, argv[0], &files, &attributes, argv.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? process : 0;
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(size_t(sent));
  }
  return true;
}

// The status is 0 if the application has reaped the child.
int wait_status_of(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

// Linux resets the connection if the other end is closed with bytes unread.
bool has_left_bytes_unread(int socket) {
  char byte = 0;
  return recv(socket, &byte, 1, MSG_DONTWAIT) < 0 && errno == ECONNRESET;
}

}  // namespace

WaitingChild::WaitingChild(const Path& program, const std::vector<std::string>& arguments, const Path& output) {
  std::vector<std::string> words{program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  process_ = spawn_with_input(std::move(words), ends[1], output);
  close(ends[1]);
  if (process_ != 0) {
    socket_ = ends[0];
  } else {
    close(ends[0]);
  }
}

std::optional<ChildResult> WaitingChild::finish(std::string_view input) {
  if (socket_ < 0) return std::nullopt;
  const bool is_sent = send_all(socket_, input);
  shutdown(socket_, SHUT_WR);
  const int status = wait_status_of(process_);
  const bool is_read = is_sent && !has_left_bytes_unread(socket_);
  close(socket_);
  socket_ = -1;
  if (!is_read || input.empty()) return std::nullopt;
  if (WIFSIGNALED(status)) return ChildResult{format("signal {}", WTERMSIG(status))};
  return ChildResult{WEXITSTATUS(status) != 0 ? format("exit status {}", WEXITSTATUS(status)) : ""};
}

}  // namespace shim
#else
namespace shim {

WaitingChild::WaitingChild(const Path&, const std::vector<std::string>&, const Path&) {}

std::optional<ChildResult> WaitingChild::finish(std::string_view) { return std::nullopt; }

}  // namespace shim
#endif
