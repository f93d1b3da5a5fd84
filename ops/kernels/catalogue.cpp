#include "ops/kernels/catalogue.hpp"

#include <algorithm>

#include "embedded/kPtx.hpp"
#include "embedded/kSources.hpp"
#include "ops/engine.hpp"
#include "support/error.hpp"

namespace shim::ops::catalogue {
namespace {

// The types that a formula is compiled for.
constexpr TypeSet kForIntegers{Type::i32, Type::i64, Type::u64};
constexpr TypeSet kForReals{Type::f32, Type::f64};
constexpr TypeSet kForNumbers = kForIntegers | kForReals;
constexpr TypeSet kForBooleans{Type::boolean};

// A row of formulas.hpp, with its expressions as the defines that map.cl or reduce.cl takes.
struct FormulaRow {
  Family family;
  TypeSet types;
  int operation;  // as in KernelId
  const char* name;
  bool is_long;  // it takes many instructions
  std::array<const char*, 6> defines;
};

// clang-format off
#define FORMULA(types, is_long, name, operands, z_type, result, value) \
  FormulaRow{Family::map, types, int(Formula::name), #name, is_long, \
             {"OPERANDS=" #operands, "z_type=" #z_type, "result=" #result, "FORMULA=(" #value ")"}},
#define REDUCTION(types, name, State, result, start, lift, join, end) \
  FormulaRow{Family::reduce, types, int(Reduction::name), #name, false, \
             {"State=" #State, "result=" #result, "START=" #start, "LIFT=" #lift, "JOIN=" #join, "END=" #end}},
#define ANY_FORMULA(...) FORMULA(kForNumbers, false, __VA_ARGS__)
#define INTEGER_FORMULA(...) FORMULA(kForIntegers, false, __VA_ARGS__)
#define BOOLEAN_FORMULA(...) FORMULA(kForBooleans, false, __VA_ARGS__)
#define REAL_FORMULA(...) FORMULA(kForReals, false, __VA_ARGS__)
#define LONG_INTEGER_FORMULA(...) FORMULA(kForIntegers, true, __VA_ARGS__)
#define LONG_REAL_FORMULA(...) FORMULA(kForReals, true, __VA_ARGS__)
#define ANY_REDUCTION(...) REDUCTION(kForNumbers, __VA_ARGS__)
#define BOOLEAN_REDUCTION(...) REDUCTION(kForBooleans, __VA_ARGS__)
#define REAL_REDUCTION(...) REDUCTION(kForReals, __VA_ARGS__)
constexpr std::array kFormulaRows{
    GPUSHIM_ANY_FORMULAS(ANY_FORMULA) GPUSHIM_INTEGER_FORMULAS(INTEGER_FORMULA) GPUSHIM_REAL_FORMULAS(REAL_FORMULA)
    GPUSHIM_BOOLEAN_FORMULAS(BOOLEAN_FORMULA) GPUSHIM_LONG_INTEGER_FORMULAS(LONG_INTEGER_FORMULA)
    GPUSHIM_LONG_REAL_FORMULAS(LONG_REAL_FORMULA) GPUSHIM_ANY_REDUCTIONS(ANY_REDUCTION)
    GPUSHIM_BOOLEAN_REDUCTIONS(BOOLEAN_REDUCTION) GPUSHIM_REAL_REDUCTIONS(REAL_REDUCTION)};
// clang-format on

// A type's names in OpenCL C. `bit_pattern` is the unsigned type of the same size. An f16 is handled as its bits.
struct OpenClType {
  Type type;
  const char *name, *bit_pattern, *lowest, *highest;
};

constexpr std::array<OpenClType, 12> kOpenClTypes{{{Type::f32, "float", "uint", "-INFINITY", "INFINITY"},
                                                   {Type::f64, "double", "ulong", "-INFINITY", "INFINITY"},
                                                   {Type::i32, "int", "uint", "INT_MIN", "INT_MAX"},
                                                   {Type::i64, "long", "ulong", "LONG_MIN", "LONG_MAX"},
                                                   {Type::u64, "ulong", "ulong", "0", "ULONG_MAX"},
                                                   {Type::boolean, "uchar", "uchar", "0", "1"},
                                                   {Type::i8, "char", "uchar", "SCHAR_MIN", "SCHAR_MAX"},
                                                   {Type::i16, "short", "ushort", "SHRT_MIN", "SHRT_MAX"},
                                                   {Type::u8, "uchar", "uchar", "0", "UCHAR_MAX"},
                                                   {Type::u16, "ushort", "ushort", "0", "USHRT_MAX"},
                                                   {Type::u32, "uint", "uint", "0", "UINT_MAX"},
                                                   {Type::f16, "ushort", "ushort", "0", "0"}}};

const char* family_name(Family family) {
  switch (family) {
    case Family::map: return "map";
    case Family::convert: return "convert";
    case Family::transpose: return "transpose";
    case Family::reduce: return "reduce";
    case Family::reduce_states: return "reduce_states";
    case Family::product: return "product";
    case Family::add_slices: return "add_slices";
    case Family::lu_panel: return "lu_panel";
    case Family::swap_rows: return "swap_rows";
    case Family::gather_rows: return "gather_rows";
    case Family::clear_upper: return "clear_upper";
    case Family::substitute: return "substitute";
    case Family::cholesky: return "cholesky";
    case Family::pivot_magnitudes: return "pivot_magnitudes";
  }
  return "";
}

// Both kinds of reduction pass have one source, and share their rows of formulas.hpp.
Family source_family(Family family) { return family == Family::reduce_states ? Family::reduce : family; }

std::string file_name(const KernelId& id) {
  if (id.family == Family::product && is_direct(Tiling(id.operation))) return "direct_product.cl";
  return format("{}.cl", family_name(source_family(id.family)));
}

// Null if there is none, as for any family that is not a map or a reduction.
const FormulaRow* find_row(const KernelId& id) {
  const auto* found = std::find_if(kFormulaRows.begin(), kFormulaRows.end(), [&](const FormulaRow& row) {
    return row.operation == id.operation && row.family == source_family(id.family) && row.types.contains(id.type);
  });
  return found != kFormulaRows.end() ? found : nullptr;
}

bool is_reduction_among(const KernelId& id, EnumSet<Reduction> reductions) {
  return source_family(id.family) == Family::reduce && reductions.contains(Reduction(id.operation));
}

// Whether the kernel gives the same bits for signed and unsigned integers.
bool ignores_sign(const KernelId& id) {
  if (id.family == Family::map) {
    using enum Formula;
    constexpr std::array kSignless{add,       subtract, multiply, axpy,   select,  equal,
                                   not_equal, negate,   bit_and,  bit_or, bit_xor, bit_not};
    return std::find(kSignless.begin(), kSignless.end(), Formula(id.operation)) != kSignless.end();
  }
  if (source_family(id.family) == Family::reduce) return is_reduction_among(id, {Reduction::sum, Reduction::dot});
  return id.family != Family::convert;
}

std::string_view embedded_section(std::string_view text, std::string_view name) {
  const size_t start = text.find(format("{}{}\n", kSectionMarker, name));
  if (start == std::string_view::npos) fail(Status::internal_error, "{} was not built into gpushim", name);
  return text.substr(start, text.find(kSectionMarker, start + 1) - start);
}

template <class Value>
void define(KernelSource& source, const char* name, const Value& value) {
  source.options.defines.push_back(format("{}={}", name, value));
}

const OpenClType& opencl_type_of(Type type) {
  return *std::find_if(kOpenClTypes.begin(), kOpenClTypes.end(),
                       [&](const OpenClType& one) { return one.type == type; });
}

// The defines that every kernel gets. types.cl explains them.
void add_shared_defines(KernelSource& source, const KernelId& id, const Tuning& tuning) {
  const OpenClType& type = opencl_type_of(id.type);
  const bool real = is_real(id.type);
  const char* wrapping = real ? type.name : type.bit_pattern;
  const uint64_t vector_width = size_of(id.type) == 8 ? 2 : 4;  // a load of up to 16 bytes
  define(source, "NAME", kernel_name(id));
  define(source, "SIZE", size_of(id.type));
  define(source, "REAL", int(real));
  define(source, "number", type.name);
  define(source, "wrapping", wrapping);
  define(source, "LOWEST", format("((number){})", type.lowest));
  define(source, "HIGHEST", format("((number){})", type.highest));
  define(source, "accumulator", real ? type.name : "ulong");
  define(source, "sum_result", real ? type.name : "long");
  define(source, "SMALL_GROUP_SIZE", tuning.small_group);
  define(source, "GROUP_SIZE", tuning.group);
  define(source, "LARGE_GROUP_SIZE", tuning.large_group);
  define(source, "TRANSPOSE_TILE", tuning.transpose_tile);
  define(source, "PANEL_COLUMNS", tuning.panel_columns);
  define(source, "TRIANGLE_ROWS", tuning.triangle_rows);
  define(source, "WIDE_COUNT", vector_width);
  define(source, "wide", format("{}{}", wrapping, vector_width));
}

void add_convert_defines(KernelSource& source, const KernelId& id) {
  const OpenClType& type = opencl_type_of(id.type);
  define(source, "HALF", int(id.type == Type::f16));
  define(source, "BOOLEAN", int(id.type == Type::boolean));
  define(source, "bit_pattern", type.bit_pattern);
  define(source, "REINTERPRET", format("as_{}", type.name));
  define(source, "BATCH", batch_size(id));
}

void add_product_defines(KernelSource& source, const Tile& tile) {
  define(source, "ITEMS", tile.work_group_size);
  define(source, "TILE_ROWS", tile.rows);
  define(source, "TILE_COLUMNS", tile.columns);
  define(source, "TILE_DEPTH", tile.depth);
  define(source, "ITEM_ROWS", tile.item_rows);
  define(source, "ITEM_COLUMNS", tile.item_columns);
  define(source, "CHAIN_LENGTH", kProductBlockDepth);
}

void add_formula_defines(KernelSource& source, const KernelId& id, const FormulaRow& row) {
  for (const char* text : row.defines) {
    if (text != nullptr) source.options.defines.emplace_back(text);
  }
  define(source, "BATCH", batch_size(id));
  define(source, "READS_STATES", int(id.family == Family::reduce_states));
}

void add_product_kernels(std::vector<KernelId>& ids, Type type) {
  for (const Tiling tiling : kTilings) {
    if (has_tiling(tiling, type) && tiling != Tiling::direct_on_cpu)
      ids.push_back({Family::product, type, int(tiling)});
  }
  ids.push_back({Family::add_slices, type});
}

}  // namespace

uint64_t Tuning::work_group_size(const KernelId& id) const {
  switch (id.family) {
    case Family::product: return product_tile(id).work_group_size;
    case Family::cholesky: return triangle_rows;
    case Family::lu_panel: return large_group;
    case Family::swap_rows: return small_group;
    default: return group;
  }
}

bool is_optional(const KernelId& id) {
  return id.family == Family::product && Tiling(id.operation) != Tiling::square && !is_direct(Tiling(id.operation));
}

bool has_formula(Formula formula, Type type) { return find_row({Family::map, type, int(formula)}) != nullptr; }

uint64_t batch_size(const KernelId& id) {
  if (id.family == Family::reduce) {
    using enum Reduction;
    const bool is_light = size_of(id.type) <= 4 && is_reduction_among(id, {sum, mean, minimum, maximum});
    return is_light ? 16 : 8;
  }
  return id.family == Family::map && find_row(id)->is_long ? 1 : 4;
}

std::string kernel_name(const KernelId& id) {
  const FormulaRow* row = find_row(id);
  const std::string family = family_name(id.family), type = name_of(id.type);
  if (id.family == Family::map) return format("{}_{}", row->name, type);
  if (id.family == Family::product && Tiling(id.operation) != Tiling::square) {
    const Tile tile = kTunings.front().product_tile(id);
    return format("product_{}x{}_{}", tile.rows, tile.columns, type);
  }
  return row != nullptr ? format("{}_{}_{}", family, row->name, type) : format("{}_{}", family, type);
}

KernelId canonical(const KernelId& id) {
  KernelId shared = id;
  if (id.type == Type::u64 && ignores_sign(id)) shared.type = Type::i64;
  if (id.family == Family::reduce_states && is_reduction_among(id, {Reduction::dot}))
    shared.operation = int(Reduction::sum);
  if (id.family == Family::reduce_states && is_reduction_among(id, {Reduction::variance}))
    shared.operation = int(Reduction::mean);
  return shared;
}

std::vector<KernelId> all_kernels() {
  std::vector<KernelId> ids;
  for (const OpenClType& opencl_type : kOpenClTypes) {
    ids.push_back({Family::convert, opencl_type.type});
    for (const FormulaRow& row : kFormulaRows) {
      if (!row.types.contains(opencl_type.type)) continue;
      ids.push_back({row.family, opencl_type.type, row.operation});
      if (row.family == Family::reduce) ids.push_back({Family::reduce_states, opencl_type.type, row.operation});
    }
  }
  for (const Type type : {Type::f32, Type::f64, Type::i32, Type::i64}) add_product_kernels(ids, type);
  for (const Type type : {Type::i32, Type::i64}) ids.push_back({Family::transpose, type});
  for (const Type type : {Type::f32, Type::f64}) {
    using enum Family;
    for (const Family step : {lu_panel, swap_rows, gather_rows, clear_upper, substitute, cholesky, pivot_magnitudes})
      ids.push_back({step, type});
  }
  std::erase_if(ids, [](const KernelId& id) { return canonical(id) != id; });
  return ids;
}

KernelSource opencl_source(const KernelId& id, const Tuning& tuning) {
  const Family file = source_family(id.family);
  KernelSource source;
  source.text = embedded_section(kSources, "types.cl");
  add_shared_defines(source, id, tuning);
  if (file == Family::convert) add_convert_defines(source, id);
  if (file == Family::product) add_product_defines(source, tuning.product_tile(id));
  const FormulaRow* row = find_row(id);
  if (row != nullptr) add_formula_defines(source, id, *row);
  if (row != nullptr || file == Family::add_slices) {
    source.options.math = Math::strict;  // a compensated sum depends on each rounding, so nothing may be fused
    source.text += embedded_section(kSources, "scalars.cl");
  }
  source.text += embedded_section(kSources, file_name(id));
  return source;
}

std::string ptx_source(const KernelId& id) {
  const std::string name = kernel_name(id);
  for (const CompressedSection& section : kPtx) {
    if (name == section.name) return inflate(section.stream);
  }
  fail(Status::internal_error, "{} was not built into gpushim", name);
}

}  // namespace shim::ops::catalogue
