// What compiled CUDA code is for: machine code for an architecture, or PTX for it and all later ones.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shim::cuda {

struct Target {
  // Takes what name() gives.
  static std::optional<Target> parse(std::string_view name);

  // As nvcc spells it, such as sm_90a or compute_75.
  std::string name() const;
  // By NVIDIA's rules of compatibility. The driver may still refuse the code, if it is too old.
  bool runs_on(int card_architecture) const;
  // Code for a later architecture is taken to be tuned for it. Of equals, machine code needs no time to load.
  bool is_better_than(const Target& other) const;

  int architecture = 0;  // 90 for sm_90
  char suffix = '\0';    // 'a' if it uses features of this architecture alone, 'f' if of its family
  bool is_ptx = false;
};

}  // namespace shim::cuda
