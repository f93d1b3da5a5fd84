// A blocked product, as in a BLAS. Each thread takes a tile of c. It packs blocks of a and b that fit its caches, and a
// micro-kernel multiplies them in micro-tiles that fit its registers.
#include "ops/host/product.hpp"

#include <algorithm>

#include "ops/host/compiled_formulas.hpp"
#include "ops/host/tasks.hpp"
#include "support/os/machine.hpp"
#include "support/settings.hpp"

namespace shim::ops::host {
namespace {

constexpr uint64_t kTile = 192;  // the rows and columns of a tile
// A micro-tile is two vectors high and this many columns wide. Its 12 sums fit x86-64's 16 vector registers.
constexpr uint64_t kMicroColumns = 6;

// Multiplies a packed strip of a by a packed strip of b, and stores the micro-tile in column-major order.
template <class T, size_t kVectorBytes>
[[gnu::always_inline]] inline void multiply_strips(const T* a, const T* b, uint64_t depth, T* micro_tile) {
  using Vector [[gnu::vector_size(kVectorBytes), gnu::may_alias]] = T;
  Vector sums[2 * kMicroColumns] = {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the attributes
  const auto* column = reinterpret_cast<const Vector*>(a);
  for (uint64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 12
    for (uint64_t index = 0; index < 2 * kMicroColumns; ++index) sums[index] += column[index % 2] * b[index / 2];
    column += 2;
    b += kMicroColumns;
  }
#pragma GCC unroll 12
  for (uint64_t index = 0; index < 2 * kMicroColumns; ++index)
    reinterpret_cast<Vector*>(micro_tile)[index] = sums[index];
}

template <class T>
struct MicroKernel {
  void (*multiply)(const T* a, const T* b, uint64_t depth, T* micro_tile);
  uint64_t rows;  // of its micro-tile
};

template <class T>
void multiply_narrow(const T* a, const T* b, uint64_t depth, T* micro_tile) {
  multiply_strips<T, 16>(a, b, depth, micro_tile);
}

template <class T>
[[GPUSHIM_WIDE_VECTORS]] void multiply_wide(const T* a, const T* b, uint64_t depth, T* micro_tile) {
  multiply_strips<T, GPUSHIM_WIDE_VECTOR_BYTES>(a, b, depth, micro_tile);
}

template <class T>
MicroKernel<T> best_micro_kernel() {
  static const bool wide = machine::processor().has_avx2() && lower(settings::freeze(Setting::host_target)) != "x86-64";
  if (wide) return {multiply_wide<T>, 2 * GPUSHIM_WIDE_VECTOR_BYTES / sizeof(T)};
  return {multiply_narrow<T>, 32 / sizeof(T)};
}

// Copies a block into strips of `height` rows. Each strip is column-major, and the last is padded with zeros.
template <class T>
void pack(const Elements<T>& from, uint64_t top, uint64_t rows, uint64_t left, uint64_t depth, uint64_t height, T* to) {
  for (uint64_t strip = 0; strip < rows; strip += height) {
    const uint64_t present = std::min(height, rows - strip);
    if (present == height) {
      for (uint64_t k = 0; k < depth; ++k) {
        const T* first = &from(top + strip, left + k);
        for (uint64_t row = 0; row < height; ++row) to[k * height + row] = first[int64_t(row) * from.row_stride];
      }
    } else {
      // A thin matrix has only this strip. Its rows are few, so the loop along each is the inner one.
      std::fill_n(to, height * depth, 0);
      for (uint64_t row = 0; row < present; ++row) {
        const T* first = &from(top + strip + row, left);
        for (uint64_t k = 0; k < depth; ++k) to[k * height + row] = first[int64_t(k) * from.column_stride];
      }
    }
    to += height * depth;
  }
}

// Each piece of this task is one tile of c for one slice of the depth. `bt` is b transposed.
template <class T>
struct ProductTask {
  void operator()(uint64_t first, uint64_t end) const {
    for (uint64_t piece = first; piece < end; ++piece) {
      const uint64_t slice = piece / tiles, tile = piece % tiles;
      const uint64_t top = tile % tile_rows * kTile, left = tile / tile_rows * kTile;
      const uint64_t slice_start = slice * slice_depth, slice_end = std::min(a.columns, slice_start + slice_depth);
      for (uint64_t start = slice_start; start < slice_end; start += kProductBlockDepth) {
        const uint64_t depth = std::min(kProductBlockDepth, slice_end - start);
        const T block_beta = start == slice_start ? beta : T{1};  // a later block adds to c
        add_block(top, left, start, depth, block_beta, int64_t(slice) * slice_stride);
      }
    }
  }

  // Updates the tile at (top, left) with `depth` of the inner dimension, from `start` on.
  void add_block(uint64_t top, uint64_t left, uint64_t start, uint64_t depth, T block_beta, int64_t c_offset) const {
    alignas(64) std::array<T, kTile * kProductBlockDepth> packed_a, packed_b;
    alignas(64) std::array<T, 64 / sizeof(T) * kMicroColumns> micro_tile;
    const uint64_t rows = std::min(kTile, c.rows - top), columns = std::min(kTile, c.columns - left);
    pack(a, top, rows, start, depth, kernel.rows, packed_a.data());
    pack(bt, left, columns, start, depth, kMicroColumns, packed_b.data());
    for (uint64_t column = 0; column < columns; column += kMicroColumns) {
      for (uint64_t row = 0; row < rows; row += kernel.rows) {
        kernel.multiply(&packed_a[row * depth], &packed_b[column * depth], depth, micro_tile.data());
        for (uint64_t j = 0; j < std::min(kMicroColumns, columns - column); ++j) {
          T* out = &c(top + row, left + column + j) + c_offset;
          for (uint64_t i = 0; i < std::min(kernel.rows, rows - row); ++i) {
            *out = alpha * micro_tile[j * kernel.rows + i] + (block_beta != 0 ? block_beta * *out : 0);
            out += c.row_stride;
          }
        }
      }
    }
  }

  Elements<T> c, a, bt;
  T alpha, beta;
  uint64_t slice_depth;
  int64_t slice_stride;
  MicroKernel<T> kernel = best_micro_kernel<T>();
  uint64_t tile_rows = divide_up(c.rows, kTile);  // how many rows of tiles cover c
  uint64_t tiles = tile_rows * divide_up(c.columns, kTile);
};

// Multiplies each slice of the depth into a c of its own, which starts `slice_stride` elements after the one before.
void multiply_slices(Queue& queue, const Product& product, uint64_t slice_depth, int64_t slice_stride) {
  dispatch_working_type(product.c.type, [&](auto zero) {
    using T = Wrapping<decltype(zero)>;
    const ProductTask<T> task{Elements<T>(product.c),
                              Elements<T>(product.a),
                              Elements<T>(product.b.transposed()),
                              product.alpha.value<T>(),
                              product.beta.value<T>(),
                              slice_depth,
                              slice_stride};
    const uint64_t pieces = task.tiles * divide_up(product.a.columns, slice_depth);
    const uint64_t tile_elements = std::min(product.c.rows, kTile) * std::min(product.c.columns, kTile);
    // A vector does about 8 at once, and a tile costs as much as a micro-tile at least.
    const uint64_t cost = std::max(tile_elements, task.kernel.rows * kMicroColumns) * divide_up(slice_depth, 8);
    submit(queue, "product", {&product.c, &product.a, &product.b}, pieces, cost, task);
  });
}

// c = alpha s + beta c. Each column of `partial` holds the c of one slice, and s is their compensated sum.
void add_slices(Queue& queue, const Product& product, const View& partial) {
  dispatch_working_type(partial.type, [&](auto zero) {
    using T = Wrapping<decltype(zero)>;
    using Formulas = CompiledFormulas<decltype(zero)>;
    const auto task = [c = Elements<T>(product.c), slices = Elements<T>(partial), alpha = product.alpha.value<T>(),
                       beta = product.beta.value<T>()](uint64_t first, uint64_t end) {
      for (uint64_t element = first; element < end; ++element) {
        auto sum = Formulas::sum_of(0);
        for (uint64_t slice = 0; slice < slices.columns; ++slice)
          sum = Formulas::add_sums(sum, Formulas::sum_of(slices(element, slice)));
        T& out = c(element % c.rows, element / c.rows);
        out = alpha * T(Formulas::sum_value(sum)) + (beta != 0 ? beta * out : 0);
      }
    };
    submit(queue, "add_slices", {&product.c, &partial}, partial.rows, 4 * partial.columns, task);
  });
}

// A small c with a large depth, such as a covariance, has too few tiles for the threads. Its depth is cut into slices.
uint64_t count_slices(const View& c, uint64_t depth) {
  constexpr uint64_t kMinSlices = 4;
  const uint64_t tiles = divide_up(c.rows, 64) * divide_up(c.columns, 64);
  const uint64_t min_slice_depth = tiles == 1 ? 128 : 512;
  const uint64_t for_threads = std::min(4 * c.device->info.compute_units / tiles, depth / min_slice_depth);
  return for_threads >= kMinSlices ? for_threads : slices_for_accuracy(c.type, c.rows, depth, c.columns);
}

}  // namespace

void multiply(Queue& queue, const Product& product) {
  const View& c = product.c;
  const uint64_t depth = product.a.columns, slice_depth = round_up(divide_up(depth, count_slices(c, depth)), 16);
  if (slice_depth >= depth) return multiply_slices(queue, product, depth, 0);
  const View partial = View::create(*c.device, c.type, c.count(), divide_up(depth, slice_depth));
  const View one = View::scalar(c.type, 1), zero = View::scalar(c.type, 0);
  multiply_slices(queue, {partial.reshaped(c.rows, c.columns), product.a, product.b, one, zero}, slice_depth,
                  partial.column_stride);
  add_slices(queue, product, partial);
}

}  // namespace shim::ops::host
