// `gpushim run --time`: the device time of repeated launches on the same inputs.
#pragma once

#include <functional>
#include <gpushim.hpp>
#include <string>
#include <vector>

#include "cli/subcommands/run_argument.hpp"

namespace gpushim::cli {

struct Timing {
  double median = 0;  // in seconds
  double minimum = 0;
  size_t count = 0;    // of the timed launches
  std::string reason;  // if the count is 0, why the device cannot time them
};

// `launch` queues the kernel on the device's default queue. The buffers of `arguments` get their inputs back after each
// launch, including the last.
Timing time_launches(const Device& device, const std::vector<Argument>& arguments, const std::function<void()>& launch);

std::string describe_timing(const Timing& timing);
std::string timing_as_json(const Timing& timing);

}  // namespace gpushim::cli
