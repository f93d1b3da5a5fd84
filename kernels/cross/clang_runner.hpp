// Runs clang as a child process, for one compilation.
#pragma once

#include <list>
#include <string>
#include <string_view>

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

  // Runs on LLVM IR, for the target. `flags` are separated by spaces.
  std::string run_on_ir(const std::string& text, const std::string& flags) const;

  // Starts the clang for a later run_on_ir() with exactly these flags. Clang takes longer to load than to compile a
  // short kernel, and this way it loads during the earlier stages.
  void start_ahead(const std::string& flags) const;

  // What the last run with -fstack-usage reported.
  std::string stack_usage() const;

  const Toolchain& toolchain;
  const Target target;
  const TempDir temp_dir;

 private:
  struct WaitingClang {
    WaitingClang(const Path& clang, std::string ir_flags, const Flags& arguments, const Path& output_file);

    std::string flags;
    Path output;
    WaitingChild process;
  };

  Path new_output_path() const;
  Flags ir_flags(const std::string& flags) const;
  std::string read_output(const Path& output, const TempDir::Outcome& outcome, const char* verdict) const;

  mutable std::list<WaitingClang> waiting_;
  mutable size_t output_count_ = 0;
  mutable Path last_output_;
};

}  // namespace shim::cross
