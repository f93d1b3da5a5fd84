// gpushim trace: replaces this process with the user's command, which has the interposer (loader/forward/interposer)
// preloaded.
#include <dlfcn.h>
#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <system_error>

#include "cli/os/companions.hpp"
#include "cli/os/preloading.hpp"
#include "cli/subcommands/subcommands.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

namespace fs = std::filesystem;

std::string get_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_variable(const char* name, const std::string& value) {
  if (setenv(name, value.c_str(), 1) != 0) throw std::bad_alloc();
}

// These two are for lists whose entries are joined by colons.
void prepend_to_variable(const char* name, const std::string& entry) {
  const std::string old = get_variable(name);
  set_variable(name, old.empty() ? entry : entry + ":" + old);
}

void append_to_variable(const char* name, const std::string& entry) {
  const std::string old = get_variable(name);
  set_variable(name, old.empty() ? entry : old + ":" + entry);
}

bool is_one_of(const std::string& value, std::initializer_list<const char*> words) {
  for (const char* word : words) {
    if (strcasecmp(value.c_str(), word) == 0) return true;
  }
  return false;
}

// Returns the value for GPUSHIM_TRACE. A path is made absolute, since the command may change its current folder before
// its first driver call.
std::string trace_setting(const std::string& output) {
  if (is_one_of(output, {"1", "on", "true", "0", "off", "false", "summary"})) return output;
  // In a trace's path % starts a placeholder, so one in the folder's name is doubled.
  std::string folder;
  for (const char letter : fs::current_path().string()) folder.append(letter == '%' ? 2 : 1, letter);
  return fs::path(folder) / output;
}

void set_trace_variables(const TraceRequest& request) {
  const std::string output = request.output.empty() ? get_variable("GPUSHIM_TRACE") : request.output;
  set_variable("GPUSHIM_TRACE", output.empty() ? "1" : trace_setting(output));
  std::string programs = get_variable("GPUSHIM_TRACE_PROGRAMS");
  if (is_one_of(programs, {"1", "on", "true"})) programs = "gpushim-programs";
  if (!is_one_of(programs, {"", "0", "off", "false"})) set_variable("GPUSHIM_TRACE_PROGRAMS", fs::absolute(programs));

  // All of the command's processes add to one file, because they inherit this id (support/trace/run.hpp). A trace that
  // is started inside another, to the same file, is part of that run.
  const bool continues_run = request.output.empty() && !get_variable("GPUSHIM_TRACE_RUN").empty();
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  if (!continues_run) set_variable("GPUSHIM_TRACE_RUN", std::to_string(getpid()) + "-" + std::to_string(now));
}

void preload(const fs::path& interposer) {
  const std::string folder = interposer.parent_path();
  if (folder.find_first_of(":;") != std::string::npos) {
    throw std::runtime_error("LD_PRELOAD cannot hold " + folder +
                             ", which has a colon or a semicolon: move gpushim to another folder");
  }
  // A space separates the entries of LD_PRELOAD, but not those of LD_LIBRARY_PATH.
  const bool has_space = folder.find(' ') != std::string::npos;
  if (has_space) prepend_to_variable("LD_LIBRARY_PATH", folder);
  // It goes last, so that it is between the user's own preloaded libraries and the driver.
  append_to_variable("LD_PRELOAD", has_space ? interposer.filename() : interposer);
  // AddressSanitizer would otherwise refuse to start after a preloaded library.
  prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");

  // If the user has chosen a driver's library, the command must get that one, even where the dynamic linker finds none.
  if (!get_variable("GPUSHIM_CUDA_LIBRARY").empty()) prepend_to_variable("LD_LIBRARY_PATH", folder + "/cuda");
  if (!get_variable("GPUSHIM_OPENCL_LIBRARY").empty()) prepend_to_variable("LD_LIBRARY_PATH", folder + "/opencl");
}

// There is a stand-in for libcuda only if gpushim was built with cuda.h.
void warn_if_cuda_is_not_traced(const fs::path& folder) {
  if (fs::exists(folder / "cuda" / "libcuda.so.1")) return;
  const bool has_cuda_driver = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
  if (!has_cuda_driver) return;
  std::fputs(
      "gpushim: the command's own CUDA calls will not be traced, since gpushim was built without cuda.h; build it "
      "with -Dtoolkit_include=FOLDER\n",
      stderr);
}

void warn_if_preloading_is_ignored(const std::string& command) {
  const std::string reason = why_preloading_is_ignored(command);
  if (reason.empty()) return;
  std::fprintf(stderr, "gpushim: the driver calls of %s cannot be seen, because %s\n", quote(command).c_str(),
               reason.c_str());
}

}  // namespace

void execute(const TraceRequest& request) {
  const CompanionFolders folders{.installed = companion_folder_from_command(), .built = "../loader/forward/interposer"};
  const fs::path interposer = find_companion("libgpushim-trace.so", "the library that traces a command", folders);
  warn_if_cuda_is_not_traced(interposer.parent_path());
  preload(interposer);
  set_trace_variables(request);
  warn_if_preloading_is_ignored(request.command.front());

  std::vector<std::string> command = request.command;
  std::vector<char*> argv(command.size() + 1);
  for (size_t index = 0; index < command.size(); ++index) argv[index] = command[index].data();
  execvp(argv.front(), argv.data());
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot run " + quote(command.front()));
}

}  // namespace gpushim::cli
