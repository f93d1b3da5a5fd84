// The child's stdin is a socket, since a pipe has two faults here. Writing to a child that has died would raise SIGPIPE
// in the application. And if the application forks, the copy of our end would keep the child from seeing the end.
#include "support/os/waiting_child.hpp"

#ifdef __linux__
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "support/error.hpp"
#include "support/os/process.hpp"

namespace shim {
namespace {

std::vector<std::string> variables_for_starting() {
  std::vector<std::string> variables;
  for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
    const std::string value = environment_variable(name);
    if (!value.empty()) variables.push_back(format("{}={}", name, value));
  }
  return variables;
}

// Returns the child's id, or 0.
pid_t spawn_with_input(char* const* argv, char* const* environment, int input, const Path& output) noexcept {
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
  const int error = posix_spawn(&process, argv[0], &files, &attributes, argv, environment);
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

// If the other end was closed with bytes unread, Linux drops them and resets the connection. That is reported once.
bool has_unread_bytes(int socket) {
  int queued = 0;
  ioctl(socket, SIOCOUTQ, &queued);
  char byte = 0;
  return queued != 0 || (recv(socket, &byte, 1, MSG_DONTWAIT) < 0 && errno == ECONNRESET);
}

// Returns false if the child ends first, or takes so long that the time of its exit no longer matters.
bool file_appears_soon(const Path& file, int socket) {
  constexpr timespec kInterval{.tv_sec = 0, .tv_nsec = 250'000};
  constexpr int kMaxLooks = 2000;
  pollfd hang_up{.fd = socket, .events = 0, .revents = 0};
  for (int look = 0; look < kMaxLooks; ++look) {
    if (is_file(file)) return true;
    if (ppoll(&hang_up, 1, &kInterval, nullptr) > 0) return false;
  }
  return false;
}

}  // namespace

WaitingChild::WaitingChild(const Path& program, const std::vector<std::string>& arguments, Path log)
    : log_(std::move(log)) {
  std::vector<std::string> words{program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> variables = variables_for_starting();
  const auto argv = pointers_to(words);
  const auto environment = pointers_to(variables);

  // Nothing may throw from here on, or the sockets would stay open.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = ends[0];
  process_ = spawn_with_input(argv.data(), environment.data(), ends[1], log_);
  close(ends[1]);
  is_waiting_ = process_ != 0;
}

WaitingChild::~WaitingChild() {
  if (socket_ < 0) return;
  shutdown(socket_, SHUT_WR);
  if (process_ != 0) wait_status_of(process_);
  close(socket_);
}

std::optional<ChildResult> WaitingChild::finish(std::string_view input, const Path& result_file) {
  if (!is_waiting_) return std::nullopt;
  is_waiting_ = false;
  const bool is_sent = send_all(socket_, input);
  shutdown(socket_, SHUT_WR);
  if (!is_sent) return std::nullopt;

  std::error_code ignored;
  const bool has_succeeded = file_appears_soon(result_file, socket_) && std::filesystem::is_empty(log_, ignored);
  const int status = has_succeeded ? 0 : wait_status_of(std::exchange(process_, 0));
  if (has_unread_bytes(socket_)) return std::nullopt;
  if (WIFSIGNALED(status)) return ChildResult{format("signal {}", WTERMSIG(status))};
  return ChildResult{WEXITSTATUS(status) != 0 ? format("exit status {}", WEXITSTATUS(status)) : ""};
}

}  // namespace shim
#else
namespace shim {

WaitingChild::WaitingChild(const Path&, const std::vector<std::string>&, Path log) : log_(std::move(log)) {}

WaitingChild::~WaitingChild() = default;

std::optional<ChildResult> WaitingChild::finish(std::string_view, const Path&) { return std::nullopt; }

}  // namespace shim
#endif
