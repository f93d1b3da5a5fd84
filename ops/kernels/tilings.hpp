// The ways in which a matrix product is cut into tiles. Each is a kernel of its own, and product_plan.hpp picks one.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/signature.hpp"

namespace shim::ops::catalogue {

// No tile has more columns than rows. A product with more columns than rows is computed as its transpose.
enum class Tiling {
  // These are from product.cl.
  square,  // the only one that shrinks to fit a device with low limits
  large,
  tall,
  compact,
  narrow,
  tiny,
  // These are from direct_product.cl.
  direct_on_gpu,
  direct_on_cpu
};

inline constexpr std::array kTilings{Tiling::square, Tiling::large, Tiling::tall,          Tiling::compact,
                                     Tiling::narrow, Tiling::tiny,  Tiling::direct_on_gpu, Tiling::direct_on_cpu};

constexpr bool is_direct(Tiling tiling) { return tiling == Tiling::direct_on_gpu || tiling == Tiling::direct_on_cpu; }

// Every kernel adds to the library's size, so integers have only some of the tilings.
constexpr bool has_tiling(Tiling tiling, Type type) {
  if (tiling == Tiling::large) return is_real(type) || type == Type::i32;
  return is_real(type) || (tiling != Tiling::tall && tiling != Tiling::compact);
}

struct Tile {
  uint64_t rows, columns;            // of c
  uint64_t depth;                    // how much of the inner dimension is in local memory at a time
  uint64_t item_rows, item_columns;  // of c, for one work-item
  uint64_t work_group_size;
};

// `side` is Tuning::product_side. With elements of 8 bytes, most tiles are half as deep, to fit in local memory.
constexpr Tile tile_of(Tiling tiling, Type type, uint64_t side) {
  const uint64_t depth = size_of(type) == 8 ? 8 : 16;
  switch (tiling) {
    case Tiling::square: break;
    case Tiling::large: return {128, 64, depth, 8, 4, 256};
    case Tiling::tall: return {128, 32, depth, 8, 4, 128};
    case Tiling::compact: return {64, 32, 2 * depth, 8, 4, 256};
    case Tiling::narrow: return {128, 8, 16, 4, 4, 128};
    case Tiling::tiny: return {16, 16, 4 * depth, 4, 4, 256};
    case Tiling::direct_on_gpu: return {1, 4, 1, 1, 4, side * side};
    case Tiling::direct_on_cpu: return {8, 4, 1, 8, 4, 8};
  }
  return {4 * side, 4 * side, side < 16 ? 4 : depth, 4, 4, side * side};
}

// The bytes of local memory that a tiling from product.cl declares.
constexpr uint64_t local_memory_of(const Tile& tile, Type type) {
  const uint64_t wide_count = 16 / size_of(type);
  const uint64_t buffers = 2 * tile.depth * (tile.rows + tile.columns + 2 * wide_count);
  const uint64_t strips = tile.work_group_size / (tile.rows / tile.item_rows) * wide_count * (tile.rows + wide_count);
  return std::max(buffers, strips) * size_of(type);
}

}  // namespace shim::ops::catalogue
