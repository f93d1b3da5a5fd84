// A decoder of DEFLATE. The section numbers are those of RFC 1951.
#include "support/inflate.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "support/error.hpp"

namespace shim {
namespace {

[[noreturn]] void fail_to_inflate(const char* cause) {
  fail(Status::internal_error, "a text that is built into gpushim is damaged: {}", cause);
}

// Reads each byte from its least significant bit (3.1.1).
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  // Returns up to 16 bits without consuming them. Bits beyond the end are 0.
  uint32_t peek(uint32_t count) const {
    uint32_t window = 0;
    const size_t first = position_ / 8;
    for (size_t index = 0; index < 3 && first + index < bytes_.size(); ++index) {
      window |= uint32_t(uint8_t(bytes_[first + index])) << (8 * index);
    }
    return (window >> (position_ % 8)) & ((1U << count) - 1);
  }

  void skip(uint32_t count) {
    position_ += count;
    if (position_ > 8 * bytes_.size()) fail_to_inflate("it ends too early");
  }

  uint32_t read(uint32_t count) {
    const uint32_t bits = peek(count);
    skip(count);
    return bits;
  }

  void skip_to_next_byte() { skip((8 - position_ % 8) % 8); }

 private:
  std::string_view bytes_;
  size_t position_ = 0;  // in bits
};

// A canonical Huffman code (3.2.2), as a table that is indexed by the next bits of the stream.
class HuffmanCode {
 public:
  // Takes the length of each symbol's code. It is 0 for a symbol that is not used.
  explicit HuffmanCode(std::span<const uint8_t> lengths)
      : max_length_(*std::max_element(lengths.begin(), lengths.end())), table_(size_t{1} << max_length_) {
    uint32_t code = 0;
    for (uint32_t length = 1; length <= max_length_; ++length) {
      for (size_t symbol = 0; symbol < lengths.size(); ++symbol) {
        if (lengths[symbol] != length) continue;
        add(code, {uint16_t(symbol), uint16_t(length)});
        ++code;
      }
      code *= 2;
    }
  }

  uint32_t read_symbol(BitReader& bits) const {
    const Entry entry = table_[bits.peek(max_length_)];
    if (entry.length == 0) fail_to_inflate("a Huffman code has no symbol");
    bits.skip(entry.length);
    return entry.symbol;
  }

 private:
  struct Entry {
    uint16_t symbol = 0, length = 0;
  };

  // Fills every index that starts with the code. The stream has a code's most significant bit first.
  void add(uint32_t code, Entry entry) {
    size_t reversed = 0;
    for (uint32_t bit = 0; bit < entry.length; ++bit) reversed = (reversed << 1) | ((code >> bit) & 1);
    for (size_t index = reversed; index < table_.size(); index += size_t{1} << entry.length) table_[index] = entry;
  }

  uint32_t max_length_;
  std::vector<Entry> table_;
};

struct BlockCodes {
  HuffmanCode literals_and_lengths, distances;
};

// The codes of 3.2.6.
BlockCodes fixed_block_codes() {
  std::vector<uint8_t> lengths(288, 8);
  std::fill(lengths.begin() + 144, lengths.begin() + 256, 9);
  std::fill(lengths.begin() + 256, lengths.begin() + 280, 7);
  return {HuffmanCode(lengths), HuffmanCode(std::vector<uint8_t>(30, 5))};
}

// A dynamic block starts with the lengths of its two codes, which are themselves Huffman-coded (3.2.7).
BlockCodes read_dynamic_block_codes(BitReader& bits) {
  const size_t literal_count = 257 + bits.read(5);
  const size_t distance_count = 1 + bits.read(5);
  const size_t header_count = 4 + bits.read(4);
  constexpr std::array<uint8_t, 19> kOrder{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  std::array<uint8_t, kOrder.size()> header_lengths{};
  for (size_t index = 0; index < header_count; ++index) header_lengths[kOrder[index]] = bits.read(3);
  const HuffmanCode header_code(header_lengths);

  constexpr uint32_t kRepeatPrevious = 16, kFewZeros = 17, kManyZeros = 18;
  std::vector<uint8_t> lengths;
  while (lengths.size() < literal_count + distance_count) {
    const uint32_t symbol = header_code.read_symbol(bits);
    if (symbol == kRepeatPrevious && lengths.empty()) fail_to_inflate("the first code length is a repeat");
    switch (symbol) {
      case kRepeatPrevious: lengths.resize(lengths.size() + 3 + bits.read(2), lengths.back()); break;
      case kFewZeros: lengths.resize(lengths.size() + 3 + bits.read(3), 0); break;
      case kManyZeros: lengths.resize(lengths.size() + 11 + bits.read(7), 0); break;
      default: lengths.push_back(symbol);
    }
  }
  const std::span<const uint8_t> all(lengths);
  return {HuffmanCode(all.first(literal_count)), HuffmanCode(all.subspan(literal_count, distance_count))};
}

// The first table of 3.2.5 as a formula: from symbol 265 on, every four symbols have one more extra bit.
size_t read_match_length(BitReader& bits, uint32_t symbol) {
  if (symbol == 285) return 258;
  const uint32_t index = symbol - 257;
  if (index < 8) return 3 + index;
  const uint32_t extra_bits = index / 4 - 1;
  return 3 + ((4 + index % 4) << extra_bits) + bits.read(extra_bits);
}

// The second table of 3.2.5 as a formula: from symbol 4 on, every two symbols have one more extra bit.
size_t read_match_distance(BitReader& bits, uint32_t symbol) {
  if (symbol < 4) return 1 + symbol;
  const uint32_t extra_bits = symbol / 2 - 1;
  return 1 + ((2 + symbol % 2) << extra_bits) + bits.read(extra_bits);
}

// Appends a copy of earlier text. A match that is longer than its distance repeats what it has just appended.
void append_match(std::string& text, size_t length, size_t distance) {
  if (distance > text.size()) fail_to_inflate("a match starts before the text");
  while (length > 0) {
    const size_t count = std::min(length, distance);
    text.append(text, text.size() - distance, count);
    length -= count;
  }
}

void read_compressed_block(BitReader& bits, const BlockCodes& codes, std::string& text) {
  constexpr uint32_t kEndOfBlock = 256;
  while (true) {
    const uint32_t symbol = codes.literals_and_lengths.read_symbol(bits);
    if (symbol == kEndOfBlock) return;
    if (symbol < kEndOfBlock) {
      text += char(symbol);
    } else {
      const size_t length = read_match_length(bits, symbol);
      const size_t distance = read_match_distance(bits, codes.distances.read_symbol(bits));
      append_match(text, length, distance);
    }
  }
}

// A block that is not compressed (3.2.4).
void read_stored_block(BitReader& bits, std::string& text) {
  bits.skip_to_next_byte();
  const uint32_t length = bits.read(16);
  bits.skip(16);  // the length's complement
  for (uint32_t index = 0; index < length; ++index) text += char(bits.read(8));
}

}  // namespace

std::string inflate(std::string_view stream) {
  constexpr uint32_t kDeflateMethod = 8, kStoredBlock = 0, kFixedBlock = 1, kDynamicBlock = 2;
  BitReader bits(stream);
  const uint32_t zlib_header = bits.read(16);
  if ((zlib_header & 0xF) != kDeflateMethod) fail_to_inflate("it is not in the zlib format");
  std::string text;
  bool is_last_block = false;
  while (!is_last_block) {
    is_last_block = bits.read(1) == 1;
    const uint32_t block_type = bits.read(2);
    switch (block_type) {
      case kStoredBlock: read_stored_block(bits, text); break;
      case kFixedBlock: read_compressed_block(bits, fixed_block_codes(), text); break;
      case kDynamicBlock: read_compressed_block(bits, read_dynamic_block_codes(bits), text); break;
      default: fail_to_inflate("a block has an unknown type");
    }
  }
  return text;
}

}  // namespace shim
