// A cubin is a 64-bit ELF file, and the comments give the ELF specification's name for each number. NVIDIA does not
// publish the rest. The tests hold it to what nvcc and NVRTC write.
#include "kernels/cuda/binary.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "support/demangle.hpp"
#include "support/error.hpp"

namespace shim::cuda {
namespace {

// Bytes of a file, which are read with bounds checks.
struct BinaryRange {
  BinaryRange part(uint64_t offset, uint64_t size) const {
    if (offset > bytes.size() || size > bytes.size() - offset) {
      fail(Status::invalid_code, "{} is cut short or damaged: it has {} bytes, and refers to {} bytes at offset {}",
           name, bytes.size(), size, offset);
    }
    return {bytes.substr(offset, size), name};
  }

  template <class T>
  T field(uint64_t offset) const {
    T value;
    std::memcpy(&value, part(offset, sizeof(T)).bytes.data(), sizeof value);
    return value;
  }

  // Up to the next zero byte.
  std::string_view text(uint64_t offset) const {
    part(offset, 1);
    return bytes.substr(offset, bytes.find('\0', offset) - offset);
  }

  std::string_view bytes;
  std::string_view name;
};

struct Symbol {
  std::string name;
  uint8_t type;
  bool is_kernel;
};

class Cubin {
 public:
  explicit Cubin(const BinaryRange& file) : file_(file) {
    const uint64_t stride = file.field<uint16_t>(58);                               // e_shentsize
    const uint64_t count = file.field<uint16_t>(60);                                // e_shnum
    const BinaryRange table = file.part(file.field<uint64_t>(40), stride * count);  // e_shoff
    for (uint64_t index = 0; index < count; ++index) headers.push_back(table.part(index * stride, stride));
  }

  BinaryRange contents(const BinaryRange& header) const {
    return file_.part(header.field<uint64_t>(24), header.field<uint64_t>(32));  // sh_offset, sh_size
  }

  // Empty if there is no such section.
  BinaryRange section(std::string_view name) const {
    const size_t names = file_.field<uint16_t>(62);  // e_shstrndx
    for (const BinaryRange& header : headers) {
      const bool is_named = names < headers.size() && contents(headers[names]).text(header.field<uint32_t>(0)) == name;
      if (is_named) return contents(header);
    }
    return file_.part(0, 0);
  }

  std::vector<Symbol> defined_symbols() const {
    constexpr uint64_t kSymbolSize = 24;
    const BinaryRange table = section(".symtab"), texts = section(".strtab");
    std::vector<Symbol> symbols;
    for (uint64_t at = 0; at < table.bytes.size(); at += kSymbolSize) {
      if (table.field<uint16_t>(at + 6) == 0) continue;                       // st_shndx
      symbols.push_back({std::string(texts.text(table.field<uint32_t>(at))),  // st_name
                         uint8_t(table.field<uint8_t>(at + 4) & 0xF),         // st_info
                         (table.field<uint8_t>(at + 5) & 0x10) != 0});        // st_other
    }
    return symbols;
  }

  std::vector<BinaryRange> headers;  // of the sections

 private:
  BinaryRange file_;
};

// The values of one kind in a section such as .nv.info. A record has a byte for its format, one for its kind, and two
// for its value. In format 4, those two give the length of a value that follows.
std::vector<BinaryRange> records_of_kind(const BinaryRange& section, uint8_t kind) {
  std::vector<BinaryRange> values;
  for (uint64_t at = 0; at < section.bytes.size();) {
    const bool value_follows = section.field<uint8_t>(at) == 4;
    const uint64_t length = value_follows ? section.field<uint16_t>(at + 2) : 0;
    const BinaryRange value = value_follows ? section.part(at + 4, length) : section.part(at + 2, 2);
    if (section.field<uint8_t>(at + 1) == kind) values.push_back(value);
    at += 4 + length;
  }
  return values;
}

Signature read_signature(const std::string& symbol, const BinaryRange& info) {
  // The second kind is for kernels with more than 4 KiB of parameters.
  constexpr uint8_t kParameter = 0x17, kLargeParameter = 0x45;
  Signature signature{symbol, demangled_name(symbol), true, {}, {}};
  for (const uint8_t kind : {kParameter, kLargeParameter}) {
    for (const BinaryRange& record : records_of_kind(info, kind)) {
      Parameter& parameter = signature.parameters.emplace_back();
      parameter.offset = record.field<uint16_t>(6);
      parameter.size = kind == kParameter ? record.field<uint32_t>(8) >> 18 : record.field<uint16_t>(8);
      parameter.from_compiled_code = true;
    }
  }
  std::stable_sort(signature.parameters.begin(), signature.parameters.end(),
                   [](const Parameter& a, const Parameter& b) { return a.offset < b.offset; });
  constexpr uint8_t kMaxBlockSize = 0x05, kRequiredBlockSize = 0x10;
  for (const BinaryRange& record : records_of_kind(info, kMaxBlockSize)) {
    signature.max_local_items =
        uint64_t{record.field<uint32_t>(0)} * record.field<uint32_t>(4) * record.field<uint32_t>(8);
  }
  for (const BinaryRange& record : records_of_kind(info, kRequiredBlockSize)) {
    signature.required_local = {record.field<uint32_t>(0), record.field<uint32_t>(4), record.field<uint32_t>(8)};
  }
  return signature;
}

// What follows a fatbin's header.
BinaryRange fatbin_contents(const BinaryRange& file) {
  const auto size = file.field<uint64_t>(8);
  return file.part(file.field<uint16_t>(6), size);
}

}  // namespace

void check_cubin(std::string_view bytes, std::string_view name) {
  constexpr uint16_t kCudaMachine = 190;  // EM_CUDA
  constexpr uint8_t k64Bit = 2;           // ELFCLASS64
  constexpr uint32_t kNoBits = 8;         // SHT_NOBITS
  const BinaryRange file{bytes, name};

  const auto machine = file.field<uint16_t>(18);  // e_machine
  if (machine != kCudaMachine) {
    fail(Status::invalid_code, "{} is an ELF file for machine {}, such as a program or library, and not a cubin", name,
         machine);
  }
  const auto elf_class = file.field<uint8_t>(4);  // EI_CLASS
  if (elf_class != k64Bit) fail(Status::invalid_code, "{} is a 32-bit cubin; compile it with -m64", name);

  const uint64_t segments = file.field<uint64_t>(32);        // e_phoff
  const uint64_t segment_stride = file.field<uint16_t>(54);  // e_phentsize
  const uint64_t segment_count = file.field<uint16_t>(56);   // e_phnum
  file.part(segments, segment_stride * segment_count);

  const Cubin cubin(file);
  for (const BinaryRange& header : cubin.headers) {
    // SHT_NOBITS takes no room in the file, and nor do some of the types above it.
    if (header.field<uint32_t>(4) < kNoBits) cubin.contents(header);  // sh_type
  }
}

void check_fatbin(std::string_view bytes, std::string_view name) { fatbin_contents({bytes, name}); }

// Version 8 of the format moved the architecture within the flags, and the suffix into a section.
Target cubin_target(std::string_view bytes, std::string_view name) {
  constexpr uint32_t kSpecificFlag = 0x800;
  constexpr uint8_t kSpecificRecord = 9;
  const BinaryRange file{bytes, name};
  const auto flags = file.field<uint32_t>(48);     // e_flags
  const bool is_old = file.field<uint8_t>(8) < 8;  // EI_ABIVERSION
  if (is_old) return {int(flags & 0xFF), (flags & kSpecificFlag) != 0 ? 'a' : '\0'};
  const std::vector<BinaryRange> specific = records_of_kind(Cubin(file).section(".nv.compat"), kSpecificRecord);
  const bool is_specific = !specific.empty() && specific.front().field<uint8_t>(0) != 0;
  return {int(flags >> 8 & 0xFF), is_specific ? 'a' : '\0'};
}

std::vector<Signature> cubin_signatures(std::string_view bytes, std::string_view name) {
  const Cubin cubin({bytes, name});
  std::vector<Signature> signatures;
  for (const Symbol& symbol : cubin.defined_symbols()) {
    if (symbol.is_kernel) signatures.push_back(read_signature(symbol.name, cubin.section(".nv.info." + symbol.name)));
  }
  return signatures;
}

std::vector<std::string> cubin_globals(std::string_view bytes, std::string_view name) {
  constexpr uint8_t kVariable = 1;  // STT_OBJECT
  std::vector<std::string> globals;
  for (const Symbol& symbol : Cubin({bytes, name}).defined_symbols()) {
    if (symbol.type == kVariable) globals.push_back(symbol.name);
  }
  return globals;
}

std::vector<FatbinPart> fatbin_parts(std::string_view bytes, std::string_view name) {
  constexpr uint16_t kPtx = 1, kCubin = 2;
  constexpr uint32_t kSpecificFlag = 1 << 20, kFamilyFlag = 1 << 21;
  const BinaryRange contents = fatbin_contents({bytes, name});
  std::vector<FatbinPart> parts;
  for (uint64_t at = 0; at < contents.bytes.size();) {
    const BinaryRange header = contents.part(at, contents.field<uint32_t>(at + 4));
    const BinaryRange payload = contents.part(at + header.bytes.size(), header.field<uint64_t>(8));
    at += header.bytes.size() + payload.bytes.size();
    const auto kind = header.field<uint16_t>(0);
    if (kind != kPtx && kind != kCubin) continue;  // it is for link-time optimisation

    Target target{header.field<uint16_t>(28), '\0', kind == kPtx};
    const auto flags = header.field<uint32_t>(40);
    if ((flags & kSpecificFlag) != 0) target.suffix = 'a';
    if ((flags & kFamilyFlag) != 0) target.suffix = 'f';
    const auto compressed_size = header.field<uint32_t>(16);
    parts.push_back({target, compressed_size != 0, payload.bytes});
  }
  return parts;
}

}  // namespace shim::cuda
