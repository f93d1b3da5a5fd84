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

ClangRunner::WaitingClang::WaitingClang(const Path& clang, std::string ir_flags, const Flags& arguments,
                                        const Path& output_file)
    : flags(std::move(ir_flags)), output(output_file), process(clang, arguments, log_beside(output_file)) {}

std::string ClangRunner::run(const Flags& flags, const char* input_name, std::string_view input,
                             std::string* user_log) const {
  const Path output = new_output_path();
  const auto outcome = temp_dir.run({toolchain.clang, clang_arguments(flags, temp_dir.put(input_name, input), output)});
  if (user_log != nullptr) *user_log = outcome.log;
  return read_output(output, outcome, user_log != nullptr ? "refused it" : "failed");
}

std::string ClangRunner::run_on_ir(const std::string& text, const std::string& flags) const {
  for (WaitingClang& waiting : waiting_) {
    if (waiting.flags != flags) continue;
    const std::optional<ChildResult> result = waiting.process.finish(text);
    if (!result) continue;
    const std::string log = read_file(log_beside(waiting.output), kMaxCodeSize);
    return read_output(waiting.output, {*result, std::string(trim(log))}, "failed");
  }
  return run(ir_flags(flags), "module.ll", text);
}

void ClangRunner::start_ahead(const std::string& flags) const {
  const Path output = new_output_path();
  const Flags arguments = clang_arguments(ir_flags(flags), "-", output);
  if (trace::enabled()) {
    std::string line = "start " + string_literal(text_of(toolchain.clang), kMaxQuotedPath);
    for (const std::string& argument : arguments) line += ' ' + string_literal(argument, kMaxQuotedPath);
    trace::line("gpushim", line);
  }
  waiting_.emplace_back(toolchain.clang, flags, arguments, output);
}

std::string ClangRunner::stack_usage() const {
  return read_file(Path(last_output_).replace_extension("su"), kMaxCodeSize);
}

// Several clangs may be running, so each has its own.
Path ClangRunner::new_output_path() const {
  ++output_count_;
  return temp_dir.folder / format("output{}", output_count_);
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
