#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "support/child.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace shim {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t index = 0; index < texts.size(); ++index) pointers[index] = texts[index].data();
  return pointers;
}

}  // namespace

const char* const kProgramEnding = "";

std::string run_child(const Path& program, const std::vector<std::string>& arguments, const Path& output) {
  std::vector<std::string> words{program}, variables;
  words.insert(words.end(), arguments.begin(), arguments.end());
  for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
    if (const auto value = environment_variable(name); !value.empty())
      variables.push_back(sprint("{}={}", name, value));
  }
  const auto argv = pointers_to(words), environment = pointers_to(variables);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &files, nullptr, argv.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return "it could not be started: " + std::generic_category().message(error);

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status)) return sprint("signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) != 0 ? sprint("exit status {}", WEXITSTATUS(status)) : "";
}

std::vector<Path> program_folders() {
  const std::string listed = environment_variable("PATH") + ":/usr/local/bin:/usr/bin";
  std::vector<Path> folders;
  for (const std::string_view folder : split(listed, ':')) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

Path make_temporary_folder(const Path& chosen) {
  const Path usual = environment_variable("TMPDIR");
  const Path parent = std::filesystem::absolute(!chosen.empty() ? chosen : !usual.empty() ? usual : "/tmp");
  std::string name = parent / "gpushim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    fail(Status::file_error, "cannot make a temporary folder in {}: {}; name another in TMPDIR or GPUSHIM_TMPDIR",
         text_of(parent), std::generic_category().message(errno));
  }
  return name;
}

}  // namespace shim
