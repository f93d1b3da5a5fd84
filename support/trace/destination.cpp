// Parses a value of GPUSHIM_TRACE, and makes the sink for it.
#include "support/trace/destination.hpp"

#include "support/settings.hpp"
#include "support/text.hpp"

namespace shim::trace {
namespace {

// Replaces %p with the process's id, and %% with %.
std::string expand_path_pattern(std::string_view pattern, std::string_view process) {
  std::string path;
  while (!pattern.empty()) {
    if (pattern.starts_with("%p")) {
      path += process;
      pattern.remove_prefix(2);
    } else {
      path += pattern.front();
      pattern.remove_prefix(pattern.starts_with("%%") ? 2 : 1);
    }
  }
  return path;
}

}  // namespace

Destination::Destination(std::string_view value, Process process) : value_(value), process_(std::move(process)) {
  if (value.empty() || settings::is_off(value)) return;
  if (settings::is_on(value)) {
    format_ = Format::lines;
  } else if (lower(value) == "summary") {
    format_ = Format::summary;
  } else {
    format_ = lower(value).ends_with(".json") ? Format::json : Format::lines;
    const Framing framing = format_ == Format::json ? json_framing(process_) : line_framing(process_);
    output_ = Output(expand_path_pattern(value, format("{}", process_.id)), process_.run_id, framing);
  }
}

bool Destination::is_file_per_process(std::string_view value) {
  return expand_path_pattern(value, "") != expand_path_pattern(value, "0");
}

Destination Destination::for_forked_child() const {
  Process process = Process::in_new_run();
  process.run_id = process_.run_id;
  process.is_first_of_run = false;
  process.is_forked = true;
  if (is_file_per_process(value_)) return {value_, std::move(process)};

  Destination child = *this;
  child.process_ = std::move(process);
  child.output_.join_after_fork();
  return child;
}

std::unique_ptr<Sink> Destination::make_sink(bool catches_exit) const {
  switch (format_) {
    case Format::lines: return make_line_sink(output_, process_);
    case Format::json: return make_json_sink(output_, process_, /*may_buffer=*/catches_exit || !process_.is_forked);
    case Format::summary: return make_summary_sink(process_);
    case Format::none: break;
  }
  return nullptr;
}

}  // namespace shim::trace
