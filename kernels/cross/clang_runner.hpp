// Runs clang as a child process, for one compilation.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/cross/clang_flags.hpp"
#include "kernels/cross/toolchain.hpp"
#include "support/os/temp_dir.hpp"
#include "support/os/waiting_child.hpp"

namespace shim::cross {

class ClangRunner {
 public:
  // Fails with unsupported if there is no clang.
  explicit ClangRunner(Target for_target) : toolchain(require_toolchain()), target(for_target) {}

  // Returns the contents of clang's output file, or fails with build_failed. `user_log` is given for the run on the
  // user's source, whose warnings are kept, and whose failure is a mistake in that source.
  std::string run(const Flags& flags, const char* input_name, std::string_view input,
                  std::string* user_log = nullptr) const;

  struct Job {
    Flags flags;
    std::string input_path;
  };
  // Like run() for each job, but at the same time where that is possible.
  std::vector<std::string> run_together(const std::vector<Job>& jobs) const;

  // Runs on LLVM IR, for the target. `flags` are separated by spaces.
  std::string run_on_ir(const std::string& text, const std::string& flags) const;

  // Announces a later run_on_ir() with exactly these flags. Its clang is started just after that of the next run, and
  // then waits for its input. Clang takes longer to load than to compile a short kernel, so this hides most of its
  // time.
  void start_ahead(const std::string& flags) const;

  // What the last run with -fstack-usage reported.
  std::string stack_usage() const;

  const Toolchain& toolchain;
  const Target target;
  const TempDir temp_dir;

 private:
  struct Process {
    Process(const Path& clang, const Flags& flags, const std::string& input_file, Path output_file);

    const Path output;
    const Flags arguments;
    WaitingChild child;
    std::string announced_flags;  // empty unless it was started ahead
  };

  Process& start(const char* trace_verb, const Flags& flags, const std::string& input_file) const;
  TempDir::Outcome finish_or_run_again(Process& process) const;
  static std::optional<TempDir::Outcome> finish(Process& process, std::string_view input);
  std::string read_output(const Path& output, const TempDir::Outcome& outcome, const char* verdict) const;
  Flags ir_flags(const std::string& flags) const;

  mutable std::vector<std::string> announced_;  // and not yet started
  mutable std::list<Process> processes_;
  mutable size_t start_count_ = 0;
  mutable Path last_output_;
};

}  // namespace shim::cross
