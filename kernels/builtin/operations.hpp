// The formula of each operation, in what OpenCL C and C++ have in common. The kernels get them as defines, and `host`
// compiles them as they are. types.cl says what the types are, and scalars.cl has the functions.
#pragma once

// clang-format off
// Each row is X(name, type of the result, its value in terms of the numbers x, y and a).
#define GPUSHIM_ANY_FORMULAS(X) \
  X(add, number, (number)((wrapping)x + (wrapping)y)) \
  X(subtract, number, (number)((wrapping)x - (wrapping)y)) \
  X(multiply, number, (number)((wrapping)x * (wrapping)y)) \
  X(axpy, number, (number)((wrapping)a * (wrapping)x + (wrapping)y)) \
  X(minimum, number, x < y || x != x ? x : y) \
  X(maximum, number, x > y || x != x ? x : y) \
  X(equal, i32, x == y) \
  X(not_equal, i32, x != y) \
  X(less, i32, x < y) \
  X(less_or_equal, i32, x <= y) \
  X(to_f32, f32, (f32)x) \
  X(to_f64, f64, (f64)x)

#define GPUSHIM_INTEGER_FORMULAS(X) \
  X(divide, number, y == 0 ? 0 : y == -1 ? (number)(0 - (wrapping)x) : x / y) \
  X(power, number, y < 0 && x != 1 && x != -1 ? 0 : (number)whole_power((wrapping)x, (wrapping)y)) \
  X(negate, number, (number)(0 - (wrapping)x)) \
  X(absolute, number, x < 0 ? (number)(0 - (wrapping)x) : x) \
  X(to_i32, i32, (i32)x) \
  X(to_i64, i64, (i64)x)

#define GPUSHIM_REAL_FORMULAS(X) \
  X(divide, number, x / y) \
  X(power, number, pow(x, y)) \
  X(negate, number, -x) \
  X(absolute, number, fabs(x)) \
  X(to_i32, i32, x != x ? 0 : x >= 0x1p31f ? 0x7FFFFFFF : x <= -0x1p31f ? -0x7FFFFFFF - 1 : (i32)x) \
  X(to_i64, i64, x != x ? 0 : x >= 0x1p63f ? 0x7FFFFFFFFFFFFFFF : x <= -0x1p63f ? -0x7FFFFFFFFFFFFFFF - 1 : (i64)x) \
  X(sqrt, number, sqrt(x)) \
  X(exp, number, exp(x)) \
  X(log, number, log(x)) \
  X(sin, number, sin(x)) \
  X(cos, number, cos(x)) \
  X(tan, number, tan(x)) \
  X(asin, number, asin(x)) \
  X(acos, number, acos(x)) \
  X(atan, number, atan(x)) \
  X(sinh, number, sinh(x)) \
  X(cosh, number, cosh(x)) \
  X(tanh, number, tanh(x)) \
  X(asinh, number, asinh(x)) \
  X(acosh, number, acosh(x)) \
  X(atanh, number, atanh(x))

// Each row is X(name, state, type of the result, the state of nothing, that of the numbers x and y at `place`, that of
// the states a and b together, the result of the state a of `count` numbers).
#define GPUSHIM_ANY_REDUCTIONS(X) \
  X(sum, Sum, summed, sum_of(0), sum_of((total)x), add_sums(a, b), (summed)value_of(a)) \
  X(dot, Sum, summed, sum_of(0), sum_of((total)x * (total)y), add_sums(a, b), (summed)value_of(a)) \
  X(minimum, number, number, HIGHEST, x, lesser(a, b), a) \
  X(maximum, number, number, LOWEST, x, greater(a, b), a) \
  X(minimum_position, Placed, i64, placed(HIGHEST, 0x7FFFFFFFFFFFFFFF), placed(x, place), \
    first_of(a, b, b.value < a.value), a.place) \
  X(maximum_position, Placed, i64, placed(LOWEST, 0x7FFFFFFFFFFFFFFF), placed(x, place), \
    first_of(a, b, b.value > a.value), a.place)

#define GPUSHIM_REAL_REDUCTIONS(X) \
  X(mean, Sum, number, sum_of(0), sum_of(x), add_sums(a, b), value_of(a) / (number)count) \
  X(norm, Squares, number, square_of(0), square_of(x), add_squares(a, b), root_of(a))
// clang-format on
