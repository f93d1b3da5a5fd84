// What the array operations work on: a matrix in a device's memory, or one number.
#pragma once

#include <cstring>

#include "runtime/buffer.hpp"
#include "runtime/queue.hpp"

namespace shim::ops {

using runtime::Device;
using runtime::Queue;

// A vector is one column. Distances count elements.
struct View {
  // A scalar is a number on the host, and an element a 0-d array. Each later one has more dimensions.
  enum class Rank { scalar, element, vector, matrix };

  // A new one whose columns are contiguous. Fails with limit_exceeded.
  static View create(Device& device, Type type, uint64_t rows, uint64_t columns = 1);
  // A new one of the same device, shape and order.
  static View create_like(const View& model, Type type);
  // Of a type that kernels compute in.
  template <class T>
  static View scalar(Type type, T value);

  bool is_scalar() const { return rank == Rank::scalar; }
  bool is_empty() const { return rows == 0 || columns == 0; }
  uint64_t count() const { return rows * columns; }
  uint64_t element_size() const { return size_of(type); }
  // Whether neighbours in memory lie in a column, as far as they lie anywhere.
  bool is_by_columns() const { return columns == 1 || (rows != 1 && std::abs(down) <= std::abs(across)); }
  // Whether its columns follow each other, as one.
  bool is_one_run() const { return columns == 1 || across == down * int64_t(rows); }
  bool is_dense_by_columns() const { return (down == 1 || rows == 1) && (across == int64_t(rows) || columns == 1); }

  View transposed() const;
  View block(uint64_t top, uint64_t left, uint64_t height, uint64_t width) const;
  // Of a row or a column.
  View as_column() const { return columns == 1 ? *this : transposed(); }
  View upside_down() const;
  View diagonal() const;
  // Repeats it along each axis of size 1.
  void stretch(uint64_t height, uint64_t width);

  // Where the element is, on a device that has addresses.
  template <class T>
  T* address(uint64_t row = 0, uint64_t column = 0) const {
    const int64_t index = at + int64_t(row) * down + int64_t(column) * across;
    return reinterpret_cast<T*>(allocation->memory->handle + uint64_t(index) * element_size());
  }

  template <class T>
  T value() const {
    T number;
    std::memcpy(&number, &bits, sizeof number);
    return number;
  }
  bool is_zero() const;
  // A plain number's bits are those of an i64 or an f64.
  Type stored_type() const { return type == Type::any_integer ? Type::i64 : type == Type::any_real ? Type::f64 : type; }
  View with_stored_type() const;

  // These copy a view that is dense by columns.
  void write(Queue& queue, const void* from) const;
  void read(Queue& queue, void* to) const;

  // Such as "`x` (a 3 x 4 matrix of f32 on cuda:0)".
  std::string title() const;

  Type type = Type::unknown;
  Rank rank = Rank::scalar;
  Device* device = nullptr;
  std::shared_ptr<runtime::Allocation> allocation{};
  int64_t at = 0;  // from the start of the allocation
  uint64_t rows = 1, columns = 1;
  int64_t down = 0, across = 0;
  uint64_t bits = 0;  // of a scalar
  const char* name = "";
};

// Fails with limit_exceeded if they cannot be counted.
uint64_t bytes_of(const Device& device, Type type, uint64_t rows, uint64_t columns);

// Calls `visit` with a zero of the C++ type, for the numbers that kernels compute in.
template <class Visit>
decltype(auto) with_type(Type type, const Visit& visit) {
  if (type == Type::f32) return visit(float{});
  if (type == Type::f64) return visit(double{});
  if (type == Type::u64) return visit(uint64_t{});
  return type == Type::i32 ? visit(int32_t{}) : visit(int64_t{});
}

template <class Visit>
decltype(auto) with_real(Type type, const Visit& visit) {
  return type == Type::f32 ? visit(float{}) : visit(double{});
}

template <class T>
View View::scalar(Type type, T value) {
  View view{type};
  with_type(type, [&](auto zero) {
    const auto number = decltype(zero)(value);
    std::memcpy(&view.bits, &number, sizeof number);
  });
  return view;
}

constexpr uint64_t divide_up(uint64_t count, uint64_t each) { return (count + each - 1) / each; }

}  // namespace shim::ops
