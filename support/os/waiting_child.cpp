// The child's stdin is a socket, since a pipe has two faults here. Writing to a child that has died would raise SIGPIPE
// in the application. And if the application forks, the copy of our end would keep the child from seeing the end.
#include "support/os/waiting_child.hpp"

#ifdef __linux__
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "support/os/child_process_posix.hpp"

namespace shim {
namespace {

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(size_t(sent));
  }
  return true;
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

WaitingChild::WaitingChild(const ChildProcess& child, Path log) : log_(std::move(log)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  try {
    is_waiting_ = spawn_child(process_, child, log_, ends[1]) == 0;
  } catch (...) {
    for (const int end : ends) close(end);
    throw;
  }
  if (!is_waiting_) process_ = 0;
  socket_ = ends[0];
  close(ends[1]);
}

WaitingChild::~WaitingChild() {
  if (socket_ < 0) return;
  shutdown(socket_, SHUT_WR);
  if (process_ != 0) wait_for_child(process_);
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
  const int status = has_succeeded ? 0 : wait_for_child(std::exchange(process_, 0)).value_or(0);
  if (has_unread_bytes(socket_)) return std::nullopt;
  return ChildResult{failure_in_wait_status(status)};
}

}  // namespace shim
#else
namespace shim {

WaitingChild::WaitingChild(const ChildProcess&, Path log) : log_(std::move(log)) {}

WaitingChild::~WaitingChild() = default;

std::optional<ChildResult> WaitingChild::finish(std::string_view, const Path&) { return std::nullopt; }

}  // namespace shim
#endif
