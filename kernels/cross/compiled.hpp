// The output of the cross-compiler. Bundles and the cache store it, and docs/reference/bundle-format.md describes each
// member.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "kernels/signature.hpp"

namespace shim::cross {

// Bundles store these numbers.
enum class Target : uint32_t { ptx = 1, x86_64 = 2, x86_64_avx2 = 3, aarch64 = 4, x86_64_avx512 = 5 };

inline constexpr std::array kTargets{Target::ptx, Target::x86_64, Target::x86_64_avx2, Target::aarch64,
                                     Target::x86_64_avx512};

// False for a target that a later gpushim put in a bundle.
inline bool is_known(Target target) { return std::find(kTargets.begin(), kTargets.end(), target) != kTargets.end(); }

// Such as "x86-64-avx2".
const char* name_of(Target target);

struct Kernel {
  Signature signature;
  std::string entry;           // its symbol in the code
  bool uses_groups = false;    // whether anything that it does depends on the work-group size
  bool takes_slices = false;   // PTX only: a launch may be cut into several grids; see work_item_state.hpp
  uint64_t local_memory = 0;   // the bytes of the `local` variables that it declares
  uint64_t stack_bytes = 0;    // host only: an upper bound on the size of its private variables
  uint64_t frame_bytes = 0;    // host only: the size of the values that a work-group keeps across barriers
  uint64_t region_count = 1;   // host only: how many regions its barriers cut it into
  bool uses_exchange = false;  // host only: it has sub-group or work-group functions; see work_item_state.hpp
  uint64_t lanes = 1;          // host only: how many work-items it runs at once; see vectorizer/vectorizer.hpp
  std::string refusal{};       // why the target cannot run it. If this is not empty, the code does not have the kernel
};

// The symbol of the host function that runs one region of a kernel for a range of work-items.
inline std::string work_item_loop_symbol(const Kernel& kernel, uint64_t region) {
  return kernel.entry + '.' + std::to_string(region);
}

struct Compiled {
  Target target = Target::ptx;
  std::vector<Kernel> kernels;
  std::string code;  // PTX, or a relocatable ELF object on every operating system
  std::string log;   // the compiler's warnings
};

}  // namespace shim::cross
