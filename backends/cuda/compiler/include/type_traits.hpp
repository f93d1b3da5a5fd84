//// type_traits
// Each name is declared by itself. With `using namespace`, libcu++'s sqrt and the rest would clash with NVRTC's.
#pragma once
#include <cuda/std/type_traits>

#define GPUSHIM_TYPE(name) \
  using ::cuda::std::name; \
  using ::cuda::std::name##_t;
#if __cplusplus >= 201703L
#define GPUSHIM_VALUE(name) \
  using ::cuda::std::name;  \
  using ::cuda::std::name##_v;
#else
#define GPUSHIM_VALUE(name) using ::cuda::std::name;
#endif

namespace std {
using ::cuda::std::bool_constant;
using ::cuda::std::declval;
using ::cuda::std::false_type;
using ::cuda::std::integral_constant;
using ::cuda::std::true_type;
using ::cuda::std::void_t;
// clang-format off
GPUSHIM_TYPE(add_const) GPUSHIM_TYPE(add_lvalue_reference) GPUSHIM_TYPE(add_pointer) GPUSHIM_TYPE(common_type)
GPUSHIM_TYPE(conditional) GPUSHIM_TYPE(decay) GPUSHIM_TYPE(enable_if) GPUSHIM_TYPE(make_signed)
GPUSHIM_TYPE(make_unsigned) GPUSHIM_TYPE(remove_all_extents) GPUSHIM_TYPE(remove_const) GPUSHIM_TYPE(remove_cv)
GPUSHIM_TYPE(remove_extent) GPUSHIM_TYPE(remove_pointer) GPUSHIM_TYPE(remove_reference) GPUSHIM_TYPE(remove_volatile)
GPUSHIM_TYPE(underlying_type)
GPUSHIM_VALUE(alignment_of) GPUSHIM_VALUE(conjunction) GPUSHIM_VALUE(disjunction) GPUSHIM_VALUE(extent)
GPUSHIM_VALUE(is_arithmetic) GPUSHIM_VALUE(is_array) GPUSHIM_VALUE(is_base_of) GPUSHIM_VALUE(is_class)
GPUSHIM_VALUE(is_const) GPUSHIM_VALUE(is_constructible) GPUSHIM_VALUE(is_convertible) GPUSHIM_VALUE(is_empty)
GPUSHIM_VALUE(is_enum) GPUSHIM_VALUE(is_floating_point) GPUSHIM_VALUE(is_fundamental) GPUSHIM_VALUE(is_integral)
GPUSHIM_VALUE(is_lvalue_reference) GPUSHIM_VALUE(is_pointer) GPUSHIM_VALUE(is_reference) GPUSHIM_VALUE(is_same)
GPUSHIM_VALUE(is_scalar) GPUSHIM_VALUE(is_signed) GPUSHIM_VALUE(is_standard_layout) GPUSHIM_VALUE(is_trivial)
GPUSHIM_VALUE(is_trivially_copyable) GPUSHIM_VALUE(is_unsigned) GPUSHIM_VALUE(is_void) GPUSHIM_VALUE(is_volatile) GPUSHIM_VALUE(negation)
GPUSHIM_VALUE(rank)
// clang-format on
}  // namespace std
#undef GPUSHIM_VALUE
#undef GPUSHIM_TYPE
