#include <windows.h>

#include <atomic>

#include "support/child.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace shim {
namespace {

// As the C runtime reads it back: backslashes are doubled only before a quote.
std::string in_quotes(std::string_view word) {
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

}  // namespace

const char* const kProgramEnding = ".exe";

std::string run_child(const Path& program, const std::vector<std::string>& arguments, const Path& output) {
  std::string line = in_quotes(text_of(program));
  for (const std::string& argument : arguments) line += ' ' + in_quotes(argument);
  std::wstring command = path_of(line).native(), environment;
  for (const char* name : {"PATH", "SystemRoot"}) {
    environment += path_of(sprint("{}={}", name, environment_variable(name))).native() + L'\0';
  }

  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = startup.hStdError =
      CreateFileW(output.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, &inherited,
                  CREATE_ALWAYS, 0, nullptr);
  PROCESS_INFORMATION child{};
  const bool started =
      CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, TRUE,
                     CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT, environment.data(), nullptr, &startup, &child) != 0;
  DWORD status = GetLastError();
  CloseHandle(startup.hStdOutput);
  if (!started) return "it could not be started: " + std::system_category().message(int(status));

  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  CloseHandle(child.hThread);
  CloseHandle(child.hProcess);
  return status != 0 ? sprint("exit status {}", status) : "";
}

std::vector<Path> program_folders() {
  const std::string listed = environment_variable("PATH") + ';' + environment_variable("ProgramFiles") + "\\LLVM\\bin";
  std::vector<Path> folders;
  for (const std::string_view folder : split(listed, ';')) {
    if (path_of(folder).is_absolute()) folders.push_back(path_of(folder));
  }
  return folders;
}

// The temporary folder is the user's own on Windows.
Path make_temporary_folder(const Path& chosen) {
  const Path parent = chosen.empty() ? std::filesystem::temp_directory_path() : chosen;
  static std::atomic<uint64_t> made{0};
  while (true) {
    Path folder = parent / sprint("gpushim-{}-{}", process_id(), made++);
    if (std::filesystem::create_directory(folder)) return folder;
  }
}

}  // namespace shim
