#include "kernels/cross/clang_runner.hpp"

#include <filesystem>

#include "kernels/code.hpp"
#include "support/error.hpp"

namespace shim::cross {

std::string ClangRunner::run(const Flags& flags, const char* input_name, std::string_view input,
                             std::string* user_log) const {
  const Path output = temp_dir.folder / "output";
  std::filesystem::remove(output);
  const Flags plain_messages = split_flags("-fno-crash-diagnostics -fno-color-diagnostics -Qunused-arguments");
  const Flags files{temp_dir.put(input_name, input), "-o", text_of(output)};
  const auto outcome = temp_dir.run({toolchain.clang, flags + plain_messages + files});
  if (user_log != nullptr) *user_log = outcome.log;
  if (outcome.failure.empty() && is_file(output)) return read_file(output, 4 * kMaxCodeSize);

  const char* verdict = user_log != nullptr ? "refused it" : "failed";
  const std::string cause = outcome.failure.empty() ? "" : " (" + outcome.failure + ")";
  fail(Status::build_failed, "clang {} {}{}\n{}", toolchain.report.version, verdict, cause, outcome.log);
}

// The passes find values by their names, so clang must keep those.
std::string ClangRunner::run_on_ir(const std::string& text, const std::string& flags) const {
  return run(target_flags(target) + split_flags("-x ir -w -fno-discard-value-names " + flags), "module.ll", text);
}

std::string ClangRunner::stack_usage() const { return read_file(temp_dir.folder / "output.su", kMaxCodeSize); }

}  // namespace shim::cross
