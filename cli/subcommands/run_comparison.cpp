#include "cli/subcommands/run_comparison.hpp"

#include <algorithm>

#include "cli/exit_status.hpp"
#include "cli/subcommands/build_source.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

// A bundle may have a kernel for some backends only, which gives NOT_FOUND on the others.
bool is_beyond_device(gpushim_status status) {
  return status == GPUSHIM_UNSUPPORTED || status == GPUSHIM_LIMIT_EXCEEDED || status == GPUSHIM_OUT_OF_MEMORY ||
         status == GPUSHIM_NOT_FOUND;
}

std::vector<Difference> compare_runs(const DeviceRun& reference, const DeviceRun& run, const ToleranceOption& option) {
  std::vector<Difference> differences;
  for (size_t position = 0; position < run.arguments().size(); ++position) {
    if (!run.arguments()[position].is_buffer()) continue;
    // If either kernel sees padded 3-component vectors, it may have written anything to the padding.
    gpushim_parameter parameter = parameter_at(reference.signature(), position);
    if (parameter.width != 3) parameter = parameter_at(run.signature(), position);
    differences.push_back(
        compare_buffers(reference.arguments()[position], run.arguments()[position], parameter, option));
    differences.back().position = position;
  }
  return differences;
}

std::vector<std::string> ids_with(const Comparison& comparison, Verdict verdict) {
  std::vector<std::string> ids;
  for (const DeviceReport& report : comparison.reports) {
    if (report.verdict == verdict) ids.push_back(report.device.id());
  }
  return ids;
}

void check_two_ran(const Comparison& comparison) {
  if (!ids_with(comparison, Verdict::kAgrees).empty() || !ids_with(comparison, Verdict::kDiffers).empty()) return;
  std::string message = "--compare needs two devices that run the kernel, and ";
  message += comparison.reference ? "only " + comparison.reference->device().id() + " did" : "none did";
  if (comparison.reports.size() == 1) message += "; there is no other device to choose from";
  for (const DeviceReport& report : comparison.reports) {
    if (report.verdict == Verdict::kReference) continue;
    const char* outcome = report.verdict == Verdict::kSkipped ? " was skipped: " : " failed: ";
    message += "\n  " + report.device.id() + outcome + report.reason;
  }
  throw std::runtime_error(message);
}

}  // namespace

Comparison compare_devices(const Launch& launch, const std::function<void(const DeviceRun&)>& check_reference) {
  const RunRequest& request = launch.request;
  const ToleranceOption tolerance = request.tolerance ? parse_tolerance(*request.tolerance) : ToleranceOption();
  if (std::none_of(launch.arguments.begin(), launch.arguments.end(), std::mem_fn(&Argument::is_buffer))) {
    throw UsageError("--compare compares buffers, and no argument is one");
  }
  const Code code = read_code(request.source);
  const std::vector<Device> candidates = devices(request.source.device);
  if (candidates.empty()) gpushim::device(request.source.device);  // throws, and says why no device fits

  Comparison comparison;
  const auto run_on = [&](DeviceReport& report) {
    auto run = std::make_unique<DeviceRun>(launch, code, report.device);
    report.compiled_from = run->kernel().property<std::string>("compiled_from");
    if (!comparison.reference) check_reference(*run);
    run->run();
    report.timing = run->timing();
    if (!comparison.reference) {
      comparison.reference = std::move(run);
      return Verdict::kReference;
    }
    report.differences = compare_runs(*comparison.reference, *run, tolerance);
    const auto differs = [](const Difference& difference) { return difference.differing > 0; };
    return std::any_of(report.differences.begin(), report.differences.end(), differs) ? Verdict::kDiffers
                                                                                      : Verdict::kAgrees;
  };
  for (const Device& candidate : candidates) {
    DeviceReport& report = comparison.reports.emplace_back();
    report.device = candidate;
    try {
      report.verdict = run_on(report);
    } catch (const Error& error) {
      report.verdict = is_beyond_device(error.status()) ? Verdict::kSkipped : Verdict::kFailed;
      report.reason = error.what();
    }
    // The next device may share this one's memory, as one card does under two backends. A lost device cannot be
    // trimmed, and its report says so already.
    gpushim_device_trim(candidate.get());
  }
  check_two_ran(comparison);
  return comparison;
}

std::string describe_problems(const Comparison& comparison) {
  const std::vector<std::string> differing = ids_with(comparison, Verdict::kDiffers);
  const std::vector<std::string> failed = ids_with(comparison, Verdict::kFailed);
  std::string problems;
  if (!differing.empty()) {
    problems = "the results on " + join(differing) + " differ from those on " + comparison.reference->device().id();
  }
  if (!failed.empty()) problems += (problems.empty() ? "the kernel failed on " : ", and it failed on ") + join(failed);
  return problems;
}

}  // namespace gpushim::cli
