// Links the ELF object that clang makes for the host, so that no linker and no system loader is needed.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace shim::cross {

// All that host code may call. Stored code depends on these, so the list only grows.
inline constexpr std::array kImports{"memcpy",
                                     "memmove",
                                     "memset",
                                     "vprintf",
                                     "gpushim_from_half",
                                     "gpushim_to_half",
                                     "floor",
                                     "floorf",
                                     "ceil",
                                     "ceilf",
                                     "rint",
                                     "rintf",
                                     "round",
                                     "roundf",
                                     "trunc",
                                     "truncf",
                                     "fma",
                                     "fmaf"};

// A multiple of every system's page.
inline constexpr uint64_t kImagePage = 1 << 16;

// To be copied to a multiple of 4096, anywhere.
struct Image {
  struct Address {
    uint64_t at;      // where the 8 bytes go
    uint64_t target;  // an offset in the image, or an index into kImports
    bool imported;
  };

  std::string code;          // with the constants
  uint64_t data_offset = 0;  // of the `local` variables, which need no initial values
  uint64_t data_size = 0;
  std::vector<Address> addresses;
  std::map<std::string, uint64_t> functions;
};

// Fails with build_failed for a symbol that is not among kImports, and with invalid_code.
Image link(std::string_view object);

}  // namespace shim::cross
