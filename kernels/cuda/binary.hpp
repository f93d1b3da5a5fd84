// Reads cubins and fatbins. `name` is for messages, and every function fails with invalid_code.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/cuda/target.hpp"
#include "kernels/signature.hpp"

namespace shim::cuda {

inline bool has_elf_magic(std::string_view bytes) { return bytes.starts_with("\177ELF"); }
inline bool has_fatbin_magic(std::string_view bytes) { return bytes.starts_with("\x50\xED\x55\xBA"); }

// The CUDA driver takes these with no length and trusts the sizes inside them, so it would read past the end of one
// that is cut short.
void check_cubin(std::string_view bytes, std::string_view name);
void check_fatbin(std::string_view bytes, std::string_view name);

Target cubin_target(std::string_view bytes, std::string_view name);

// A cubin has only the size and the offset of each parameter.
std::vector<Signature> cubin_signatures(std::string_view bytes, std::string_view name);

// The symbols of its variables.
std::vector<std::string> cubin_globals(std::string_view bytes, std::string_view name);

struct FatbinPart {
  Target target;
  bool is_compressed;
  std::string_view bytes;  // a cubin or PTX, unless it is compressed
};

std::vector<FatbinPart> fatbin_parts(std::string_view bytes, std::string_view name);

}  // namespace shim::cuda
