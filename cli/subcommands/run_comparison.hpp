// `gpushim run --compare`: runs a kernel on every device, and compares the buffers with those of the first.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/subcommands/run_difference.hpp"
#include "cli/subcommands/run_launch.hpp"

namespace gpushim::cli {

// A device is skipped if it lacks what the kernel needs. Any other error, such as a fault, is a failure.
enum class Verdict { kReference, kAgrees, kDiffers, kSkipped, kFailed };

struct DeviceReport {
  Device device;
  Verdict verdict = Verdict::kFailed;
  std::string reason;  // why it was skipped or has failed
  std::string compiled_from;
  std::optional<Timing> timing;
  std::vector<Difference> differences;  // one for each buffer, if the device was compared
};

struct Comparison {
  std::unique_ptr<DeviceRun> reference;  // the first device that ran
  std::vector<DeviceReport> reports;
};

// `check_reference` is called before the launch on a device that would be the reference. Throws if fewer than two
// devices ran.
Comparison compare_devices(const Launch& launch, const std::function<void(const DeviceRun&)>& check_reference);

// Names the devices that differ or have failed. Returns "" if there are none.
std::string describe_problems(const Comparison& comparison);

}  // namespace gpushim::cli
