// The file or standard stream that a trace is written to. Several processes may write to one file.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "support/os/console.hpp"
#include "support/os/shared_file.hpp"

namespace shim::trace {

// What a format puts around its events.
struct Framing {
  // The start of the file. It holds the run's id in double quotes.
  std::string opening;
  // What comes between two events, and what comes after the last. A regular file has its ending at all times.
  std::string_view separator, ending;
};

// Writes are unbuffered, so that a crash loses none. The first write to a file that fails is reported on stderr, and
// ends the trace.
class Output {
 public:
  // Writes to stderr.
  Output() = default;
  // Empties the file, unless it is from the same run or another process is using it. Fails with file_error.
  Output(const std::string& path, std::string_view run_id, const Framing& framing);

  // A forked child calls this before it writes to its parent's file.
  void join_after_fork();

  // `text` is whole events. It does not allocate, so a signal handler may call it.
  void write(std::string_view text);
  // Called after the last event.
  void finish();

  bool is_stderr() const { return !file_ && !pipe_ && stream_ == console::Stream::errors; }

 private:
  void start_or_join(std::string_view run_id, std::string_view opening);
  bool append_to_file(std::string_view text);
  uint64_t end_of_whole_events();
  void report_failure();

  std::shared_ptr<SharedFile> file_;  // set for a regular file
  std::shared_ptr<std::FILE> pipe_;   // set for a named pipe or a device
  console::Stream stream_ = console::Stream::errors;
  std::string path_;
  std::string_view separator_, ending_;
  bool failed_ = false;
};

}  // namespace shim::trace
