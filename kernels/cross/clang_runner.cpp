#include "kernels/cross/clang_runner.hpp"

#include "kernels/code.hpp"
#include "support/error.hpp"
#include "support/trace/trace.hpp"

namespace shim::cross {
namespace {

Flags clang_arguments(const Flags& flags, const std::string& input, const Path& output) {
  const Flags plain_messages = split_flags("-fno-crash-diagnostics -fno-color-diagnostics -Qunused-arguments");
  return flags + plain_messages + Flags{input, "-o", text_of(output)};
}

Path log_beside(Path output) { return output.replace_extension("log"); }

}  // namespace

ClangRunner::Process::Process(const Path& clang, const Flags& flags, const std::string& input_file, Path output_file)
    : output(std::move(output_file)),
      arguments(clang_arguments(flags, input_file, output)),
      child({clang, arguments}, log_beside(output)) {}

std::string ClangRunner::run(const Flags& flags, const char* input_name, std::string_view input,
                             std::string* user_log) const {
  Process& process = start("run", flags, temp_dir.put(input_name, input));
  for (const std::string& later : announced_) start("start", ir_flags(later), "-").announced_flags = later;
  announced_.clear();

  const TempDir::Outcome outcome = finish_or_run_again(process);
  if (user_log != nullptr) *user_log = outcome.log;
  return read_output(process.output, outcome, user_log != nullptr ? "refused it" : "failed");
}

std::vector<std::string> ClangRunner::run_together(const std::vector<Job>& jobs) const {
  std::vector<Process*> started;
  started.reserve(jobs.size());
  for (const Job& job : jobs) started.push_back(&start("run", job.flags, job.input_path));
  std::vector<std::string> outputs;
  outputs.reserve(jobs.size());
  for (Process* process : started)
    outputs.push_back(read_output(process->output, finish_or_run_again(*process), "failed"));
  return outputs;
}

std::string ClangRunner::run_on_ir(const std::string& text, const std::string& flags) const {
  for (Process& process : processes_) {
    if (process.announced_flags != flags) continue;
    if (const auto outcome = finish(process, text)) return read_output(process.output, *outcome, "failed");
  }
  return run(ir_flags(flags), "module.ll", text);
}

void ClangRunner::start_ahead(const std::string& flags) const { announced_.push_back(flags); }

std::string ClangRunner::stack_usage() const {
  processes_.clear();  // the report is known to be complete only when clang has ended
  return read_file(Path(last_output_).replace_extension("su"), kMaxCodeSize);
}

ClangRunner::Process& ClangRunner::start(const char* trace_verb, const Flags& flags,
                                         const std::string& input_file) const {
  ++start_count_;
  const Path output = temp_dir.folder / format("output{}", start_count_);
  Process& process = processes_.emplace_back(toolchain.clang, flags, input_file, output);
  if (trace::enabled() && process.child.is_waiting()) {
    std::string line = format("{} {}", trace_verb, string_literal(text_of(toolchain.clang), kMaxQuotedPath));
    for (const std::string& argument : process.arguments) line += ' ' + string_literal(argument, kMaxQuotedPath);
    trace::line("gpushim", line);
  }
  return process;
}

// For a process whose input is a file. It has not run at all on a system without WaitingChild.
TempDir::Outcome ClangRunner::finish_or_run_again(Process& process) const {
  std::optional<TempDir::Outcome> outcome = finish(process, "");
  return outcome ? std::move(*outcome) : temp_dir.run({toolchain.clang, process.arguments});
}

// Returns nothing if the run must be made in another way.
std::optional<TempDir::Outcome> ClangRunner::finish(Process& process, std::string_view input) {
  const std::optional<ChildResult> result = process.child.finish(input, process.output);
  if (!result) return std::nullopt;
  constexpr uint64_t kMaxLogSize = 512 << 20;
  const std::string log = read_file(log_beside(process.output), kMaxLogSize);
  return TempDir::Outcome{*result, std::string(trim(log))};
}

// The passes find values by their names, so clang must keep those.
Flags ClangRunner::ir_flags(const std::string& flags) const {
  return target_flags(target) + split_flags("-x ir -w -fno-discard-value-names " + flags);
}

std::string ClangRunner::read_output(const Path& output, const TempDir::Outcome& outcome, const char* verdict) const {
  last_output_ = output;
  if (outcome.failure.empty() && is_file(output)) return read_file(output, 4 * kMaxCodeSize);
  const std::string cause = outcome.failure.empty() ? "" : " (" + outcome.failure + ")";
  fail(Status::build_failed, "clang {} {}{}\n{}", toolchain.report.version, verdict, cause, outcome.log);
}

}  // namespace shim::cross
