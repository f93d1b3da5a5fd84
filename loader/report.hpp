// The record of a search for a driver.
#pragma once

#include <string>
#include <vector>

namespace shim::loader {

struct Attempt {
  std::string path;
  bool ok = false;
  std::string outcome;
  std::string advice{};
};

struct Report {
  // Says why the driver cannot be used: the first attempt that has advice, since it found something and understood
  // what is wrong with it, or else `nothing_found`.
  void conclude(const std::string& nothing_found) {
    reason = nothing_found;
    for (const auto& attempt : attempts) {
      if (attempt.ok || attempt.advice.empty()) continue;
      reason = attempt.path + ": " + attempt.outcome + "; " + attempt.advice;
      return;
    }
  }
  bool ok() const { return reason.empty(); }

  std::vector<Attempt> attempts;
  std::string version;
  std::string reason;
};

}  // namespace shim::loader
