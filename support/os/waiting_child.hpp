// A child process that is started before its input is ready, so that it loads while the parent does other work.
#pragma once

#include <optional>

#include "support/os/child_process.hpp"

namespace shim {

// This only saves time, so the caller must be ready to use run_child() in its place. It starts nothing except on Linux.
class WaitingChild {
 public:
  // The program must read its input from stdin. Its stdout and stderr go to the file `output`. It inherits only the
  // environment variables that it needs to start.
  WaitingChild(const Path& program, const std::vector<std::string>& arguments, const Path& output);
  WaitingChild(const WaitingChild&) = delete;
  WaitingChild& operator=(const WaitingChild&) = delete;
  // A child that is still waiting gets an empty input.
  ~WaitingChild() { finish(""); }

  // Gives the child its input, and waits for it to end. Returns nothing if it was not started or did not read all that.
  std::optional<ChildResult> finish(std::string_view input);

 private:
  int process_ = 0;
  int socket_ = -1;  // the other end is the child's stdin
};

}  // namespace shim
