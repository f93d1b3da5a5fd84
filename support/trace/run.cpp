// Finds a process's run from its ancestors, which Linux shows in /proc. Elsewhere each process is a run of its own.
#include "support/trace/run.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/os/process.hpp"
#include "support/settings.hpp"
#include "support/trace/trace.hpp"

namespace shim::trace {
namespace {

// A launcher such as mpirun or srun gives one of these to each process that it starts.
constexpr std::array kLauncherRankVariables{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};

// Returns "" if there is no such file, or if the process is another user's.
std::string read_proc_file(uint64_t process, const char* name) try {
  return read_file(path_of(format("/proc/{}/{}", process, name)), uint64_t{16} << 20);
} catch (const Error&) {
  return "";
}

// Some fields of /proc/PID/stat, which proc(5) describes.
struct ProcessStatus {
  explicit ProcessStatus(uint64_t process) {
    const std::string text = read_proc_file(process, "stat");
    // The name is in parentheses, and may itself hold spaces and parentheses.
    const size_t name_start = text.find('(') + 1, name_end = text.rfind(") ");
    if (name_end == std::string::npos) return;
    name = text.substr(name_start, name_end - name_start);
    const std::vector<std::string_view> fields = split(std::string_view(text).substr(name_end + 2), ' ');
    const auto field = [&](size_t number) {
      return number - 3 < fields.size() ? parse_unsigned(fields[number - 3]).value_or(0) : 0;
    };
    constexpr uint64_t kForkedWithoutExec = 0x40;  // the kernel's PF_FORKNOEXEC
    parent = field(4);
    is_forked = (field(9) & kForkedWithoutExec) != 0;
    start_time = field(22);
  }

  std::string name;
  uint64_t parent = 0, start_time = 0;
  bool is_forked = false;
};

// Whether the environment that the process was started with has an entry that begins with this text.
bool was_started_with(uint64_t process, const std::string& entry_start) {
  return contains('\0' + read_proc_file(process, "environ"), '\0' + entry_start);
}

// The most distant ancestor from which this process has inherited its value of GPUSHIM_TRACE, or else itself.
uint64_t first_process_with_this_trace() {
  const char* variable = name_of(Setting::trace);
  const std::string entry = format("{}={}", variable, environment_variable(variable)) + '\0';
  uint64_t first = process_id();
  while (was_started_with(ProcessStatus(first).parent, entry)) first = ProcessStatus(first).parent;
  return first;
}

// In `mpirun gpushim trace ...` the launcher is not traced, but all that it starts is one run.
bool is_child_of_launcher(uint64_t process) {
  return std::any_of(kLauncherRankVariables.begin(), kLauncherRankVariables.end(), [&](const char* variable) {
    const std::string entry_start = format("{}=", variable);
    return was_started_with(process, entry_start) && !was_started_with(ProcessStatus(process).parent, entry_start);
  });
}

// The system reuses process ids, so the start time is part of a run's id.
std::string id_of_run_from(uint64_t process) {
  const uint64_t start_time = ProcessStatus(process).start_time;
  return format("{}-{}", process, start_time != 0 ? start_time : now());
}

std::optional<uint64_t> own_rank() {
  // torchrun's variable comes first, because its workers inherit the rank that srun gave to torchrun itself.
  std::optional<uint64_t> rank = parse_unsigned(environment_variable("RANK"));
  for (const char* variable : kLauncherRankVariables) {
    if (!rank) rank = parse_unsigned(environment_variable(variable));
  }
  return rank;
}

}  // namespace

Process Process::in_new_run() {
  const ProcessStatus status(process_id());
  return {.run_id = format("{}-{}", process_id(), now()),
          .id = process_id(),
          .name = status.name,
          .rank = own_rank(),
          .is_first_of_run = true,
          .is_forked = status.is_forked};
}

Process Process::in_inherited_run() {
  // The command's variable also reaches a process whose ancestors have ended.
  const std::string given = environment_variable(kRunVariable);
  const std::vector<std::string_view> parts = split(given, '-');
  const bool is_given = parts.size() == 2 && parse_unsigned(parts[0]) && parse_unsigned(parts[1]);
  const uint64_t first = is_given ? parse_unsigned(parts[0]).value_or(0) : first_process_with_this_trace();

  Process process = in_new_run();
  process.is_first_of_run = first == process.id;
  process.run_id = is_given ? given : id_of_run_from(first);
  if (is_child_of_launcher(first)) process.run_id = id_of_run_from(ProcessStatus(first).parent);
  return process;
}

std::string Process::label() const { return format("process {}", id) + (rank ? format(", rank {}", *rank) : ""); }

std::string Process::title() const { return name.empty() ? label() : format("{}, {}", name, label()); }

}  // namespace shim::trace
