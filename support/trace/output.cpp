// Opens and writes the trace's file. A process locks the file for each write, and puts its events before the ending.
#include "support/trace/output.hpp"

#include <array>
#include <cerrno>
#include <mutex>

#include "support/error.hpp"
#include "support/os/process.hpp"

namespace shim::trace {
namespace {

[[noreturn]] void fail_to_open(const std::string& path, const std::error_code& cause) {
  fail(Status::file_error, "GPUSHIM_TRACE: cannot write {}: {}", string_literal(path, kMaxQuotedPath), cause.message());
}

}  // namespace

Output::Output(const std::string& path, std::string_view run_id, const Framing& framing)
    : path_(path), separator_(framing.separator), ending_(framing.ending) {
  // Opening a standard stream by its path would truncate the file that it is redirected to.
  if (path == "/dev/stderr") return;
  if (path == "/dev/stdout") {
    stream_ = console::Stream::output;
    return;
  }
  // Of fopen's modes, only this one creates a file and does not empty it.
  File opened(open_file(path_of(path), "ab"), std::fclose);
  if (!opened) fail_to_open(path, {errno, std::generic_category()});
  if (!is_file(path_of(path))) {
    std::setvbuf(opened.get(), nullptr, _IONBF, 0);
    pipe_ = std::move(opened);
    write(framing.opening);
    return;
  }
  opened.reset();
  try {
    file_ = std::make_shared<SharedFile>(path_of(path));
  } catch (const std::system_error& error) {
    fail_to_open(path, error.code());
  }
  start_or_join(run_id, framing.opening);
}

void Output::start_or_join(std::string_view run_id, std::string_view opening) {
  const std::lock_guard lock(*file_);
  std::array<char, 128> buffer;
  const std::string_view start = file_->read_at(0, buffer);
  const bool is_from_this_run = contains(start, format("\"{}\"", run_id));
  const bool joins = is_from_this_run || (!start.empty() && file_->is_used_by_another_process());
  file_->mark_in_use();
  if (joins) return;
  const bool has_started = file_->truncate(0) && file_->write_at(0, format("{}{}", opening, ending_));
  if (!has_started) report_failure();
}

void Output::join_after_fork() {
  if (!file_) return;
  const std::lock_guard lock(*file_);
  file_->mark_in_use();
}

void Output::write(std::string_view text) {
  if (failed_ || text.empty()) return;
  // A trace must not change errno under the program that it interrupts.
  const int saved_errno = errno;
  bool is_written = false;
  if (file_) {
    is_written = append_to_file(text);
  } else if (pipe_) {
    is_written = std::fwrite(text.data(), 1, text.size(), pipe_.get()) == text.size();
  } else {
    is_written = console::write(stream_, text);
  }
  if (!is_written) report_failure();
  errno = saved_errno;
}

void Output::finish() {
  if (!file_) write(ending_);
}

bool Output::append_to_file(std::string_view text) {
  const std::lock_guard lock(*file_);
  const uint64_t offset = end_of_whole_events();
  if (file_->write_at(offset, text) && file_->write_at(offset + text.size(), ending_)) return true;
  // The disk is full. What was there before stays readable.
  file_->truncate(offset);
  file_->write_at(offset, ending_);
  return false;
}

// The offset of the ending. If a process was killed in the middle of a write, the ending is missing. The last event may
// then be incomplete, so it is cut off.
uint64_t Output::end_of_whole_events() {
  const uint64_t size = file_->size();
  if (ending_.empty() || size < ending_.size()) return size;
  std::array<char, 8> buffer;
  const auto is_at = [&](uint64_t offset, std::string_view text) {
    return file_->read_at(offset, std::span(buffer).first(text.size())) == text;
  };
  if (is_at(size - ending_.size(), ending_)) return size - ending_.size();
  for (uint64_t offset = size; offset > 0; --offset) {
    if (is_at(offset, separator_)) return file_->truncate(offset) ? offset : size;
  }
  return size;
}

void Output::report_failure() {
  failed_ = true;
  if (path_.empty()) return;
  console::write(console::Stream::errors, "[gpushim] GPUSHIM_TRACE: cannot write more to ");
  console::write(console::Stream::errors, path_);
  console::write(console::Stream::errors, ", so the trace ends here\n");
}

}  // namespace shim::trace
