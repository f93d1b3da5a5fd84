// NumPy's .npy format, versions 1 to 3, for arrays of plain numbers.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/numbers.hpp"

namespace gpushim::cli {

// Large buffers pass through host memory in pieces of this many bytes, a multiple of every number's size.
constexpr uint64_t kPieceSize = 4 << 20;

// A file whose header has been read, and agrees with its length.
struct NpyFile {
  std::string name;
  const NumberType* type = nullptr;
  std::vector<uint64_t> shape;
  bool swapped = false;
  bool column_major = false;
  uint64_t data_offset = 0;
  uint64_t data_size = 0;
};

NpyFile open_npy(const std::string& name);

// Hands over the values piece by piece, row-major and in this machine's byte order however the file has them.
void read_npy(const NpyFile& file, const std::function<void(uint64_t offset, std::span<const char> piece)>& take);

// What comes before row-major values in this machine's byte order.
std::string npy_header(const NumberType& type, const std::vector<uint64_t>& shape);

}  // namespace gpushim::cli
