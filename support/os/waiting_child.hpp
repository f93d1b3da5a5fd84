// A child process that is started before its input is ready, so that it loads while the parent does other work.
#pragma once

#include <optional>

#include "support/os/child_process.hpp"

namespace shim {

// This only saves time, so the caller must be ready to use run_child() in its place. It starts nothing except on Linux.
class WaitingChild {
 public:
  // Its stdout and stderr go to the file `log`. It must have no timeout.
  WaitingChild(const ChildProcess& child, Path log);
  WaitingChild(const WaitingChild&) = delete;
  WaitingChild& operator=(const WaitingChild&) = delete;
  // Waits for the child to end. If it has had no input, it gets an empty one.
  ~WaitingChild();

  // Whether it was started, and has had no input yet.
  bool is_waiting() const { return is_waiting_; }

  // Sends the input to the child's stdin, and waits for its result. Returns nothing if it did not read all the input.
  //
  // The child must write its result under another name, and rename it to `result_file` only when it has succeeded. If
  // the log is empty at that point, this returns at once, since a large process takes milliseconds to exit.
  std::optional<ChildResult> finish(std::string_view input, const Path& result_file);

 private:
  const Path log_;
  bool is_waiting_ = false;
  [[maybe_unused]] int process_ = 0;  // 0 if there is none to wait for
  [[maybe_unused]] int socket_ = -1;  // the other end is the child's stdin
};

}  // namespace shim
