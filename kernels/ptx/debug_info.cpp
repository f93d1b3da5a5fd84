// NVIDIA's compilers write one unit of DWARF 2, whose chapter 7 gives the encoding.
#include "kernels/ptx/debug_info.hpp"

#include "kernels/source/tokenizer.hpp"
#include "support/error.hpp"

namespace shim::ptx {
namespace {

// The bytes of a section, which PTX spells as lines such as `.b8 17,1` or `.b32 292`. A label becomes zeros.
std::string assemble_section(std::string_view ptx, std::string_view name) {
  Tokenizer tokens(ptx, Tokenizer::Language::ptx);
  std::string_view token = tokens.next();
  while (!token.empty() && !(token == ".section" && tokens.peek() == name)) token = tokens.next();

  std::string bytes;
  uint64_t bits = 0;
  for (; !token.empty() && token != "}"; token = tokens.next()) {
    if (token.starts_with(".b")) bits = std::min<uint64_t>(parse_unsigned(token.substr(2)).value_or(0), 64);
    if (!token.starts_with(".b") && token != ",") continue;
    const uint64_t value = parse_unsigned(tokens.next()).value_or(0);
    for (uint64_t bit = 0; bit < bits; bit += 8) bytes += char(value >> bit);
  }
  return bytes;
}

class DwarfReader {
 public:
  explicit DwarfReader(std::string bytes) : bytes_(std::move(bytes)) {}

  bool at_end() const { return offset_ == bytes_.size(); }
  uint64_t offset() const { return offset_; }

  void skip(uint64_t size) {
    if (size > bytes_.size() - offset_) fail(Status::unsupported, "the debugging information is missing or cut short");
    offset_ += size;
  }

  uint64_t number(uint64_t size) {
    skip(size);
    uint64_t value = 0;
    for (uint64_t back = 1; back <= size; ++back) value = value << 8 | uint8_t(bytes_[offset_ - back]);
    return value;
  }

  uint64_t leb128() {
    uint64_t value = 0;
    for (uint64_t shift = 0;; shift += 7) {
      const uint64_t byte = number(1);
      if (shift < 64) value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
  }

  std::string text() {
    std::string found = bytes_.c_str() + offset_;
    skip(found.size() + 1);
    return found;
  }

 private:
  const std::string bytes_;
  uint64_t offset_ = 0;
};

// How entries of one shape are stored.
struct Abbreviation {
  struct Attribute {
    uint64_t name;
    uint64_t form;
  };
  DebugEntry::Tag tag{};
  bool has_children = false;
  std::vector<Attribute> attributes;
};

std::map<uint64_t, Abbreviation> read_abbreviations(DwarfReader reader) {
  std::map<uint64_t, Abbreviation> abbreviations;
  for (uint64_t code = reader.leb128(); code != 0; code = reader.leb128()) {
    Abbreviation& added = abbreviations[code];
    added.tag = DebugEntry::Tag(reader.leb128());
    added.has_children = reader.number(1) != 0;
    while (true) {
      const Abbreviation::Attribute attribute{reader.leb128(), reader.leb128()};
      if (attribute.name == 0) break;
      added.attributes.push_back(attribute);
    }
  }
  return abbreviations;
}

// For any form but a string. A block is skipped, and gives 0. The comments are the DW_FORM_ names.
uint64_t read_number(DwarfReader& reader, uint64_t form) {
  switch (form) {
    case 0x0b:                                           // data1
    case 0x0c: return reader.number(1);                  // flag
    case 0x05: return reader.number(2);                  // data2
    case 0x06:                                           // data4
    case 0x13: return reader.number(4);                  // ref4
    case 0x01:                                           // addr
    case 0x07:                                           // data8
    case 0x10: return reader.number(8);                  // ref_addr
    case 0x0d:                                           // sdata
    case 0x0f: return reader.leb128();                   // udata
    case 0x0a: reader.skip(reader.number(1)); return 0;  // block1
    case 0x03: reader.skip(reader.number(2)); return 0;  // block2
    default: fail(Status::unsupported, "the debugging information has the unknown form {:#x}", form);
  }
}

DebugEntry read_entry(DwarfReader& reader, const Abbreviation& abbreviation) {
  constexpr uint64_t kStringForm = 0x08;
  // DW_AT_ constants.
  constexpr uint64_t kName = 0x03, kByteSize = 0x0b, kCount = 0x37, kEncoding = 0x3e, kType = 0x49;
  constexpr uint64_t kMipsLinkageName = 0x2007;
  DebugEntry entry;
  entry.tag = abbreviation.tag;
  for (const auto& [name, form] : abbreviation.attributes) {
    const std::string text = form == kStringForm ? reader.text() : "";
    const uint64_t number = form == kStringForm ? 0 : read_number(reader, form);
    if (name == kName) entry.name = text;
    if (name == kMipsLinkageName) entry.symbol = text;
    if (name == kByteSize) entry.size = number;
    if (name == kCount) entry.count = number;
    if (name == kEncoding) entry.encoding = DebugEntry::Encoding(number);
    if (name == kType) entry.type = number;
  }
  return entry;
}

}  // namespace

DebugEntries read_debug_info(std::string_view ptx) {
  constexpr uint64_t kUnitHeaderSize = 11;
  const auto abbreviations = read_abbreviations(DwarfReader(assemble_section(ptx, ".debug_abbrev")));
  DwarfReader reader(assemble_section(ptx, ".debug_info"));
  reader.skip(kUnitHeaderSize);

  DebugEntries entries;
  std::vector<uint64_t> parents;
  while (!reader.at_end()) {
    const uint64_t offset = reader.offset();
    const uint64_t code = reader.leb128();
    if (code == 0) {  // it ends a list of children
      if (!parents.empty()) parents.pop_back();
      continue;
    }
    const auto found = abbreviations.find(code);
    if (found == abbreviations.end()) fail(Status::unsupported, "the debugging information is damaged");
    entries[offset] = read_entry(reader, found->second);
    if (!parents.empty()) entries[parents.back()].children.push_back(offset);
    if (found->second.has_children) parents.push_back(offset);
  }
  return entries;
}

}  // namespace shim::ptx
