// What a value of GPUSHIM_TRACE asks for: a format, and a file or stderr.
#pragma once

#include <memory>
#include <string>

#include "support/trace/sink.hpp"

namespace shim::trace {

class Destination {
 public:
  // Tracing is off.
  Destination() = default;
  // Opens the file, if the value names one. Fails with file_error.
  Destination(std::string_view value, Process process);

  // Where a forked child of this destination's process writes: the same place, unless the file's name has %p.
  Destination for_forked_child() const;

  // Null if tracing is off. `catches_exit` is true if the trace is finished even when the process calls _exit().
  std::unique_ptr<Sink> make_sink(bool catches_exit) const;

  const std::string& value() const { return value_; }

  static bool is_file_per_process(std::string_view value);

 private:
  enum class Format { none, lines, json, summary };

  std::string value_;
  Format format_ = Format::none;
  Process process_;
  Output output_;
};

}  // namespace shim::trace
