#include "kernels/builtin/catalogue.hpp"

#include <algorithm>

#include "embedded/kPtx.hpp"
#include "embedded/kSources.hpp"
#include "kernels/builtin/operations.hpp"
#include "support/error.hpp"

namespace shim::builtin {
namespace {

enum class Takes { any, integers, reals };

struct Operation {
  Family family;
  Takes takes;
  int number;
  const char* name;
  std::array<const char*, 6> defines;
};

#define FORMULA(takes, name, result, value) \
  Operation{Family::map, Takes::takes, int(Formula::name), #name, {"result=" #result, "FORMULA=(" #value ")"}},
#define REDUCTION(takes, name, State, result, start, lift, join, end) \
  Operation{Family::reduce,                                           \
            Takes::takes,                                             \
            int(Reduction::name),                                     \
            #name,                                                    \
            {"State=" #State, "result=" #result, "START=" #start, "LIFT=" #lift, "JOIN=" #join, "END=" #end}},
#define ANY_FORMULA(...) FORMULA(any, __VA_ARGS__)
#define INTEGER_FORMULA(...) FORMULA(integers, __VA_ARGS__)
#define REAL_FORMULA(...) FORMULA(reals, __VA_ARGS__)
#define ANY_REDUCTION(...) REDUCTION(any, __VA_ARGS__)
#define REAL_REDUCTION(...) REDUCTION(reals, __VA_ARGS__)
// clang-format off
constexpr std::array kOperations{
    GPUSHIM_ANY_FORMULAS(ANY_FORMULA) GPUSHIM_INTEGER_FORMULAS(INTEGER_FORMULA) GPUSHIM_REAL_FORMULAS(REAL_FORMULA)
    GPUSHIM_ANY_REDUCTIONS(ANY_REDUCTION) GPUSHIM_REAL_REDUCTIONS(REAL_REDUCTION)};

// In the order of Family.
constexpr std::array kFamilyNames{
    "map", "transpose", "reduce", "reduce_states", "product", "large_product", "panel", "swap_rows", "gather_rows",
    "clear_upper", "substitute", "cholesky", "weigh_pivots"};
// clang-format on

Family file_of(Family family) {
  return family == Family::reduce_states ? Family::reduce : family == Family::large_product ? Family::product : family;
}

bool takes(const Operation& operation, Type type) {
  return operation.takes == Takes::any || (operation.takes == Takes::reals) == is_real(type);
}

// Null for a family that has only one.
const Operation* operation_of(const Builtin& builtin) {
  const auto* found = std::find_if(kOperations.begin(), kOperations.end(), [&](const Operation& one) {
    return one.family == file_of(builtin.family) && one.number == builtin.operation && takes(one, builtin.type);
  });
  return found != kOperations.end() ? found : nullptr;
}

std::string_view section(std::string_view text, std::string_view name) {
  const size_t start = text.find(sprint("{}{}\n", kHeading, name));
  if (start == std::string_view::npos) fail(Status::internal_error, "{} was not built into gpushim", name);
  return text.substr(start, text.find(kHeading, start + 1) - start);
}

}  // namespace

uint64_t Sizes::items(Family family) const {
  if (file_of(family) == Family::product) return side * side;
  if (family == Family::cholesky) return triangle;
  return family == Family::panel ? large_group : family == Family::swap_rows ? small_group : group;
}

uint64_t batch_of(const Builtin& builtin) {
  if (builtin.family == Family::reduce_states) return 4;
  if (builtin.family == Family::reduce)
    return size_of(builtin.type) == 4 && Reduction(builtin.operation) <= Reduction::maximum ? 16 : 8;
  const auto formula = Formula(builtin.operation);
  return formula == Formula::power || (formula >= Formula::exp && formula <= Formula::atanh) ? 1 : 4;  // these are long
}

std::string name_of(const Builtin& builtin) {
  const Operation* operation = operation_of(builtin);
  const std::string family = kFamilyNames[size_t(builtin.family)], type = shim::name_of(builtin.type);
  if (builtin.family == Family::map) return sprint("{}_{}", operation->name, type);
  return operation != nullptr ? sprint("{}_{}_{}", family, operation->name, type) : sprint("{}_{}", family, type);
}

std::vector<Builtin> all() {
  std::vector<Builtin> builtins;
  for (const Type type : {Type::f32, Type::f64, Type::i32, Type::i64}) {
    for (const Operation& operation : kOperations) {
      if (!takes(operation, type)) continue;
      builtins.push_back({operation.family, type, operation.number});
      if (operation.family == Family::reduce) builtins.push_back({Family::reduce_states, type, operation.number});
    }
    builtins.push_back({Family::product, type});
    if (type != Type::i64) builtins.push_back({Family::large_product, type});
    if (!is_real(type)) builtins.push_back({Family::transpose, type});
    for (int family = int(Family::panel); is_real(type) && family <= int(Family::weigh_pivots); ++family)
      builtins.push_back({Family(family), type});
  }
  return builtins;
}

Recipe recipe_of(const Builtin& builtin, const Sizes& sizes) {
  const Family file = file_of(builtin.family);
  const bool real = is_real(builtin.type);
  const uint64_t size = size_of(builtin.type);
  const std::string number = real ? (size == 4 ? "float" : "double") : (size == 4 ? "int" : "long");
  const std::string wrapping = real ? number : 'u' + number;
  Recipe recipe;
  const auto define = [&](const char* name, const auto& value) {
    recipe.options.defines.push_back(sprint("{}={}", name, value));
  };
  define("NAME", name_of(builtin));
  define("SIZE", size), define("REAL", int(real));
  define("number", number), define("wrapping", wrapping);
  define("total", real ? number : "ulong"), define("summed", real ? number : "long");
  define("SMALL_GROUP", sizes.small_group), define("GROUP", sizes.group), define("LARGE_GROUP", sizes.large_group);
  define("EDGE", sizes.edge), define("PANEL", sizes.panel), define("TRIANGLE", sizes.triangle);
  define("RUN", 16 / size), define("run", sprint("{}{}", wrapping, 16 / size));
  if (file == Family::product) {
    define("SIDE", sizes.side), define("EACH", sizes.tile(builtin.family) / sizes.side);
    define("DEPTH", sizes.side < 16 ? 4 : builtin.family == Family::product && size == 4 ? 16 : 8);
  }
  recipe.source = section(kSources, "types.cl");
  if (const Operation* operation = operation_of(builtin)) {
    for (const char* text : operation->defines) {
      if (text != nullptr) recipe.options.defines.emplace_back(text);
    }
    define("BATCH", batch_of(builtin)), define("OF_STATES", int(builtin.family == Family::reduce_states));
    recipe.options.math = Math::strict;
    recipe.source += section(kSources, "scalars.cl");
  }
  recipe.source += section(kSources, sprint("{}.cl", kFamilyNames[size_t(file)]));
  return recipe;
}

std::string_view ptx_of(const Builtin& builtin) { return section(kPtx, name_of(builtin)); }

}  // namespace shim::builtin
