// The launch that `gpushim run` was asked for, and its run on one device.
#pragma once

#include <gpushim.hpp>
#include <optional>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/subcommands/run_argument.hpp"
#include "cli/subcommands/run_timing.hpp"

namespace gpushim::cli {

// The parts of the request that can be checked with no driver.
struct Launch {
  explicit Launch(const RunRequest& given);

  const RunRequest& request;
  gpushim_range range;
  std::vector<Argument> arguments;  // none has a buffer yet
};

// A kernel that is built for one device, with buffers of its own.
class DeviceRun {
 public:
  // Builds the kernel. An empty `device` stands for the best one that fits the request and can run the code.
  DeviceRun(const Launch& launch, Code code, const Device& device);

  // Afterwards the buffers hold the results of exactly one launch, even if the kernel was timed.
  void run();

  const Kernel& kernel() const { return kernel_; }
  Device device() const { return kernel_.device(); }
  Signature signature() const { return kernel_.signature(); }
  const std::vector<Argument>& arguments() const { return arguments_; }
  const std::optional<Timing>& timing() const { return timing_; }

 private:
  Program build_for(const Device& device) const;
  std::vector<gpushim_argument> bind_arguments();

  const Launch& launch_;
  Code code_;
  Kernel kernel_;
  std::vector<Argument> arguments_;
  std::optional<Timing> timing_;
};

}  // namespace gpushim::cli
