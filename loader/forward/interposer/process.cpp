// The interposer is loaded into every process that the command starts, and most never call a driver. So it opens the
// trace only at the first driver call.
#include "loader/forward/interposer/process.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <cstdlib>

#include "loader/forward/cuda/cupti.hpp"
#include "loader/forward/interposer/linking.hpp"
#include "loader/forward/interposer/name_clashes.hpp"
#include "support/os/process.hpp"
#include "support/text.hpp"
#include "support/trace/interposer.hpp"

// Unlike atexit, this can register a handler that belongs to no library. libc++'s cxxabi.h does not declare it.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __cxa_atexit(void (*handler)(void*), void* argument, void* library) noexcept;

namespace shim::forward {
namespace {

// The command's process says so if neither it nor a child has called a driver. The children themselves say nothing,
// because compilers and shells would fill the screen. One that has called a driver leaves an empty file as it ends.
struct Command {
  pid_t process;
  std::string marker_file, nothing_seen_message;
};
const Command* command = nullptr;

// A signal handler may call it.
void report_whether_seen() {
  if (command == nullptr) return;
  if (getpid() == command->process) {
    const bool has_seen_child = unlink(command->marker_file.c_str()) == 0;
    if (!has_seen_child && !trace::has_been_used())
      console::write(console::Stream::errors, command->nothing_seen_message);
  } else if (trace::has_been_used() && kill(command->process, 0) == 0) {
    const int marker = open(command->marker_file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (marker >= 0) close(marker);
  }
}

void find_command() {
  const std::string run = environment_variable(trace::kRunVariable);
  const auto process = pid_t(parse_unsigned(run.substr(0, run.find('-'))).value_or(0));
  const std::string& setting = settings::get(Setting::trace);
  if (process == 0 || contains(run, "/") || setting.empty() || settings::is_off(setting)) return;
  const std::string folder = environment_variable("TMPDIR");
  auto* found = new Command{process, format("{}/gpushim-trace-{}", folder.starts_with('/') ? folder : "/tmp", run), ""};
  command = found;
  if (process != getpid()) return;
  found->nothing_seen_message =
      format("[gpushim] {}, was never seen to call a CUDA or OpenCL driver\n", trace::Process::in_new_run().title());
  trace::reset_file();
}

void finish_after_all_libraries(void* /*unused*/) {
  report_whether_seen();
  trace::finish();
}

// The interposer has its own copy of the unwinder, so that it forces no libgcc on the program. That copy aborts if the
// program's own unwinds through us, as for an exception from a driver, before it has ever run.
void initialise_unwinder() {
  _Unwind_Backtrace([](_Unwind_Context* /*frame*/, void* /*unused*/) { return _URC_END_OF_STACK; }, nullptr);
}

[[gnu::constructor]] void start_process() {
  initialise_unwinder();
  trace::take_over_finishing();
  // This is registered before the C library registers the destructors of all libraries, and so runs after them.
  __cxa_atexit(finish_after_all_libraries, nullptr, nullptr);
  std::at_quick_exit(finish_before_sudden_end);
  find_command();
  undo_name_clashes();
  has_process_started = true;
}

}  // namespace

void finish_before_sudden_end() noexcept {
  report_whether_seen();
  trace::finish_before_death();
}

}  // namespace shim::forward

// The search and the probe also skip a library that has this, so that neither takes the interposer for a driver.
extern "C" const shim::trace::Interposer* gpushim_interposer() {
  static const shim::trace::Interposer offered = [] {
    shim::trace::Interposer interposer = shim::trace::describe_own_trace();
    interposer.find_symbol = gpushim_real_dlsym;
    interposer.use_cupti = shim::forward::cupti::use;
    return interposer;
  }();
  return &offered;
}
