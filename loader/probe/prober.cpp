// Runs probe.c on an OpenCL library, and keeps the verdict in the disk cache.
#include "loader/probe/prober.hpp"

#include <algorithm>
#include <chrono>

#include "support/cache.hpp"
#include "support/error.hpp"
#include "support/os/machine.hpp"
#include "support/os/process.hpp"
#include "support/os/temp_dir.hpp"
#include "support/settings.hpp"

namespace shim::loader {
namespace {

// The compiled probe.c. It is embedded so that the library needs no other installed file.
constexpr unsigned char kProbeProgram[]{
#include "loader/probe/probe_bytes.h"
};

// The lines that it prints first and last. They count, and not its exit status, which the application may have reaped.
constexpr std::string_view kProbeStarted = "gpushim-probe: started", kProbeFinished = "gpushim-probe: finished";

constexpr uint64_t kDefaultTimeoutSeconds = 10, kMaxTimeoutSeconds = 3000;
// A fault may be due to the machine's state or to another file, so a cached fault expires. A cached pass does not.
constexpr uint64_t kFaultExpirySeconds = 3600;

uint64_t seconds_now() {
  using namespace std::chrono;
  return uint64_t(duration_cast<seconds>(system_clock::now().time_since_epoch()).count());
}

// A cache entry is the time of the probe, a space, and the fault. The fault is empty if the file passed.
void cache_fault(const std::string& key, const std::string& fault) {
  cache::store(key, format("{} {}", seconds_now(), fault));
}

std::optional<std::string> cached_fault(const std::string& key) {
  const std::optional<std::string> entry = cache::find(key);
  if (!entry) return std::nullopt;
  const size_t space = entry->find(' ');
  const uint64_t age = seconds_now() - parse_unsigned(entry->substr(0, space)).value_or(0);
  std::string fault = entry->substr(space + 1);
  if (!fault.empty() && age >= kFaultExpirySeconds) return std::nullopt;
  return fault;
}

std::string how_probe_ended(const ChildResult& result, uint64_t timeout_seconds) {
  if (result.timed_out) return format("it hung for {} s", timeout_seconds);
  if (result.failure.empty()) return "it crashed";
  return format("it crashed ({})", result.failure);
}

// Quotes the end of what the libraries printed, which usually names the cause.
std::string quoted_probe_output(std::string_view log) {
  constexpr size_t kMaxQuotedOutput = 400;
  std::string_view output = trim(log.substr(log.find(kProbeStarted) + kProbeStarted.size()));
  if (output.empty()) return "";
  if (output.size() > kMaxQuotedOutput) output.remove_prefix(output.size() - kMaxQuotedOutput);
  return ", and printed " + string_literal(output, kMaxQuotedOutput);
}

// Loads the files in order in a child process. Returns what went wrong, or "". Throws if the child could not run.
std::string run_probe(const std::vector<std::string>& files, uint64_t timeout_seconds) {
  const TempDir temp_dir;
  const std::string_view bytes(reinterpret_cast<const char*>(kProbeProgram), sizeof kProbeProgram);
  const Path program = path_of(temp_dir.put(format("gpushim-probe{}", kProgramSuffix), bytes));
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  // The child may load the interposer of `gpushim trace` as libOpenCL, which must not start a probe of its own.
  const TempDir::Outcome outcome = temp_dir.run({.program = program,
                                                 .arguments = files,
                                                 .inherits_environment = true,
                                                 .extra_variables = {"GPUSHIM_PROBE=off"},
                                                 .timeout_seconds = timeout_seconds});
  if (contains(outcome.log, kProbeFinished)) return "";
  if (!contains(outcome.log, kProbeStarted))
    fail(Status::unsupported, "{}", outcome.failure.empty() ? "it printed nothing" : outcome.failure);
  return format("{} when it was tried in a child process{}", how_probe_ended(outcome, timeout_seconds),
                quoted_probe_output(outcome.log));
}

Attempt probe_did_not_run(std::string_view cause) {
  std::string outcome = format("vendors are loaded untried, since the probe did not run: {}", cause);
  // The usual cause is a temporary folder that is mounted noexec. Some causes already give this advice.
  if (!contains(cause, "GPUSHIM_TMPDIR")) outcome += "; GPUSHIM_TMPDIR can name a folder in which programs may run";
  return {name_of(Setting::probe), false, outcome};
}

}  // namespace

uint64_t Prober::parse_timeout(std::string_view setting) {
  const std::string_view value = trim(setting);
  if (settings::is_off(value)) return 0;
  // Here 1 means one second, and not on.
  if (value.empty() || (settings::is_on(value) && value != "1")) return kDefaultTimeoutSeconds;
  const uint64_t seconds = parse_unsigned(value).value_or(UINT64_MAX);
  if (seconds > kMaxTimeoutSeconds)
    fail(Status::invalid_argument, "GPUSHIM_PROBE is {}: give whole seconds up to {}, or off", string_literal(setting),
         kMaxTimeoutSeconds);
  return seconds;
}

// The key covers everything that is known to change a verdict.
std::string Prober::cache_key_for(const Path& file, uint64_t timeout_seconds) const {
  // The dynamic linker's cache changes when a library that a vendor needs is upgraded.
  std::string environment = format("{} {}", timeout_seconds, file_identity("/etc/ld.so.cache"));
  for (const char* name : {"LD_LIBRARY_PATH", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"})
    environment += '\n' + environment_variable(name);
  return cache::key_of({"probe", passed_identities_, file_identity(real_path(file)), environment});
}

std::string Prober::fault_of(const Path& file, Report& report) {
  const uint64_t timeout_seconds = settings::freeze(Setting::probe, parse_timeout);
  if (timeout_seconds == 0 || !can_start_child_) return "";

  const std::string key = cache_key_for(file, timeout_seconds);
  if (std::optional<std::string> fault = cached_fault(key)) return std::move(*fault);

  std::vector<std::string> files = passed_files_;
  files.push_back(text_of(std::filesystem::absolute(file)));
  try {
    std::string fault = run_probe(files, timeout_seconds);
    // A vendor that fails under a memory limit may pass without it, so such a fault is not cached.
    if (fault.empty() || !machine::has_mapping_limit()) cache_fault(key, fault);
    return fault;
  } catch (const std::runtime_error& error) {
    can_start_child_ = false;
    report.attempts.push_back(probe_did_not_run(error.what()));
    return "";
  }
}

bool Prober::passes(const Path& file, Report& report) {
  const Path real = real_path(file);
  if (const auto known = verdicts_.find(real); known != verdicts_.end()) return known->second;
  const std::string fault = fault_of(file, report);
  const bool passed = fault.empty();
  if (passed) {
    passed_files_.push_back(text_of(std::filesystem::absolute(file)));
    passed_identities_ += file_identity(real) + '\n';
  } else {
    has_rejected_a_file_ = true;
    const std::string loaded_before = passed_files_.empty() ? "" : ", after " + join(passed_files_, " and ");
    report.attempts.push_back(
        {text_of(file), false, fault + loaded_before,
         "reinstall or remove that vendor's driver. It is tried again after an hour, or when its file changes. To try "
         "it again now, set GPUSHIM_PROBE to another time limit in seconds, such as 60"});
  }
  verdicts_[real] = passed;
  return passed;
}

}  // namespace shim::loader
