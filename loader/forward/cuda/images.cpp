// Tells the kinds of image apart by their first bytes, and finds where each ends.
#include "loader/forward/cuda/images.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "loader/forward/cuda/driver.hpp"
#include "support/text.hpp"

namespace shim::forward::cuda {
namespace {

// The magic numbers, as they lie in memory.
constexpr const char *kFatbinMagic = "\x50\xED\x55\xBA", *kFatbinWrapperMagic = "\xB1\x43\x62\x46";

struct FatbinHeader {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t content_size;
};

// The CUDA runtime passes this, which fatbinary_section.h calls __fatBinC_Wrapper_t.
struct FatbinWrapper {
  uint32_t magic, version;
  const void* fatbin;
};

// PTX may be shorter than a magic number, so this stops at the first byte that differs.
bool has_magic(const char* image, const char* magic) { return std::strncmp(image, magic, 4) == 0; }

// An image need not be aligned.
template <class Header>
Header read_header(const char* address) {
  Header header;
  std::memcpy(&header, address, sizeof header);
  return header;
}

uint64_t size_of_elf(const char* image) {
  const auto header = read_header<Elf64_Ehdr>(image);
  uint64_t size = std::max(header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize,
                           header.e_phoff + uint64_t{header.e_phnum} * header.e_phentsize);
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = read_header<Elf64_Shdr>(image + header.e_shoff + index * header.e_shentsize);
    // NVIDIA's own section types include some that take no room in the file.
    const bool is_in_file = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (is_in_file) size = std::max(size, section.sh_offset + section.sh_size);
  }
  return size;
}

}  // namespace

Image Image::at(const void* address) {
  const auto* image = static_cast<const char*>(address);
  if (has_magic(image, kFatbinWrapperMagic)) image = static_cast<const char*>(read_header<FatbinWrapper>(image).fatbin);
  if (image == nullptr) return of("");
  if (has_magic(image, ELFMAG)) return of({image, size_of_elf(image)});
  if (!has_magic(image, kFatbinMagic)) return of(image);
  const auto header = read_header<FatbinHeader>(image);
  return of({image, header.header_size + header.content_size});
}

Image Image::of(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) return {bytes, "cubin"};
  if (bytes.starts_with(kFatbinMagic)) return {bytes, "fatbin"};
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  return contains(text, ".version") || contains(text, ".entry") ? Image{text, "ptx"} : Image{bytes, "bin"};
}

std::string JitOptions::text() const {
  const loader::ConstantNamer name_of_option = kFunctions.api.namer_for("CUjit_option", "");
  std::vector<std::string> options;
  for (unsigned index = 0; index < count; ++index) {
    const std::string name = name_of_option(static_cast<const unsigned*>(keys)[index]);
    if (contains(name, "_LOG_") || name == "CU_JIT_WALL_TIME") continue;
    options.push_back(format("{}={}", name, reinterpret_cast<uintptr_t>(values[index])));
  }
  return join(options, " ");
}

std::string error_log_of(const Queries& cu, const Image& ptx) {
  constexpr size_t kLogSize = 16 << 10;
  std::string log(kLogSize + 1, '\0');
  std::array keys{shim::cuda::CU_JIT_ERROR_LOG_BUFFER, shim::cuda::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(kLogSize)};
  CUmodule module = nullptr;
  const int status =
      cu.cuModuleLoadDataEx(&module, std::string(ptx.bytes).c_str(), keys.size(), keys.data(), values.data());
  if (status == kSuccess) cu.cuModuleUnload(module);
  return log.substr(0, log.find('\0'));
}

}  // namespace shim::forward::cuda
