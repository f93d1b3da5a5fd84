// The list of the kernels behind the array operations, and the source or PTX of each. Each kernel is a program of its
// own, so that a process compiles only those that it uses.
#pragma once

#include <compare>

#include "kernels/signature.hpp"
#include "kernels/source/source.hpp"
#include "ops/kernels/formulas.hpp"
#include "ops/kernels/tilings.hpp"

namespace shim::ops::catalogue {

// Each family is built from the .cl file of its name, except that `reduce_states` is from reduce.cl and the direct
// tilings of `product` are from direct_product.cl.
// clang-format off
enum class Family {
  map, convert, transpose, reduce, reduce_states, product, add_slices, lu_panel, swap_rows, gather_rows, clear_upper,
  substitute, cholesky, pivot_magnitudes
};
// clang-format on

// Tells convert.cl how to read the bits of its input. The values are those of the enumeration there.
enum class InputKind : uint32_t { same_type = 0, signed_integer = 1, unsigned_integer = 2, boolean = 3, real = 4 };

// Identifies one kernel.
struct KernelId {
  auto operator<=>(const KernelId&) const = default;  // NOLINT(modernize-use-nullptr): it takes the 0 for a pointer

  Family family;
  Type type;
  int operation = 0;  // a Formula for `map`, a Reduction for `reduce` and `reduce_states`, a Tiling for `product`
};

// The work-group and tile sizes that a kernel is compiled with.
struct Tuning {
  // In work-items.
  uint64_t work_group_size(const KernelId& id) const;
  Tile product_tile(const KernelId& id) const { return tile_of(Tiling(id.operation), id.type, product_side); }

  uint64_t small_group, group, large_group;  // work-group sizes; most kernels take `group`
  uint64_t transpose_tile;                   // the rows and columns that a transpose moves at a time
  uint64_t product_side;                     // the work-group of the square tiling has this many work-items a side
  uint64_t panel_columns;                    // the most columns in a panel of an LU factorization
  uint64_t triangle_rows;                    // the most rows in a `substitute` or `cholesky` step
  uint64_t local_memory;                     // bytes that are enough for any kernel that is not optional
};

// The fastest comes first, and the later ones are for devices with lower limits. kernels.ptx has only the first.
inline constexpr std::array<Tuning, 4> kTunings{{{64, 256, 1024, 32, 16, 16, 32, 24 << 10},
                                                 {64, 256, 256, 32, 16, 16, 32, 24 << 10},
                                                 {64, 64, 64, 16, 8, 16, 16, 8 << 10},
                                                 {16, 16, 16, 8, 4, 8, 8, 4 << 10}}};

// Whether another kernel can do its work, on a device that cannot run it. It has the same sizes in every tuning.
bool is_optional(const KernelId& id);

// Whether the formula is defined for that type. Formulas exist only for the working types and for bool.
bool has_formula(Formula formula, Type type);

// How many elements a work-item of a map, a conversion or a reduction loads at once.
uint64_t batch_size(const KernelId& id);

// Such as "multiply_f32". Traces show it.
std::string kernel_name(const KernelId& id);

// The kernel that does the work of `id`. Where the sign makes no difference, u64 uses the kernel of i64. Reductions
// whose states are joined and finished alike share their later passes.
KernelId canonical(const KernelId& id);

// Every kernel that canonical() can return for a GPU.
std::vector<KernelId> all_kernels();

// A kernel's text, and the options to build it with.
struct KernelSource {
  std::string text;
  BuildOptions options;
};
KernelSource opencl_source(const KernelId& id, const Tuning& tuning);

// The kernel's module in kernels.ptx, which scripts/generate-ptx compiles from opencl_source(). Its entry takes the
// extra argument that kernels/cross/entry_points/ptx_entry.ll describes.
std::string ptx_source(const KernelId& id);

// In the embedded texts, each file or module starts with this, its name, and a line break.
inline constexpr std::string_view kSectionMarker = "//// ";

}  // namespace shim::ops::catalogue
