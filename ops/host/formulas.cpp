#include "ops/host/formulas.hpp"

#include <algorithm>

#include "ops/host/scalars.hpp"
#include "ops/host/tasks.hpp"

namespace shim::ops::host {
namespace {

// A routine takes up to this many elements at a time.
constexpr uint64_t kChunk = 1024;

template <class T, class Function>
void apply(void* out, const void* xs, const void* ys, uint64_t bits, uint64_t count) {
  // A comparison or a conversion in place writes another type than it reads.
  using Result [[gnu::may_alias]] = decltype(Function()(T{}, T{}, T{}));
  T a;
  std::memcpy(&a, &bits, sizeof a);
#pragma omp simd
  for (uint64_t at = 0; at < count; ++at)
    static_cast<Result*>(out)[at] = Function()(static_cast<const T*>(xs)[at], static_cast<const T*>(ys)[at], a);
}

// An operand of any size of element.
class Operand {
 public:
  using Chunk = std::array<uint64_t, kChunk>;

  explicit Operand(const View& view)
      : first_(view.is_scalar() ? nullptr : view.address<std::byte>()),
        size_(int64_t(view.element_size())),
        down_(view.down * size_),
        across_(view.across * size_),
        bits_(size_ == 4 ? view.bits * 0x100000001 : view.bits) {}

  void prepare(Chunk& chunk, uint64_t count) const {
    if (first_ == nullptr) std::fill_n(chunk.begin(), count, bits_);
  }

  // Where `count` contiguous elements are: in the array if it has no gaps, and else in the chunk.
  void* place(uint64_t row, uint64_t column, Chunk& chunk) const {
    return down_ == size_ ? static_cast<void*>(at(row, column)) : chunk.data();
  }

  const void* gather(uint64_t row, uint64_t column, uint64_t count, Chunk& chunk) const {
    if (first_ != nullptr && down_ != size_) move(bytes_of(chunk), size_, at(row, column), down_, count);
    return place(row, column, chunk);
  }

  void scatter(uint64_t row, uint64_t column, uint64_t count, Chunk& chunk) const {
    if (down_ != size_) move(at(row, column), down_, bytes_of(chunk), size_, count);
  }

 private:
  static std::byte* bytes_of(Chunk& chunk) { return reinterpret_cast<std::byte*>(chunk.data()); }
  std::byte* at(uint64_t row, uint64_t column) const {
    return first_ + int64_t(row) * down_ + int64_t(column) * across_;
  }

  void move(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step, uint64_t count) const {
    for (int64_t index = 0; index < int64_t(count); ++index) {
      size_ == 4 ? std::memcpy(to + index * to_step, from + index * from_step, 4)
                 : std::memcpy(to + index * to_step, from + index * from_step, 8);
    }
  }

  std::byte* first_;
  int64_t size_, down_, across_;
  uint64_t bits_;
};

}  // namespace

Routine routine_of(Formula formula, Type type) {
  Routine routine = nullptr;
  with_type(type, [&]<class T>(T) {
    Scalars<T>::with_formula(formula, [&]<class Function>(Function) { routine = apply<T, Function>; });
  });
  return routine;
}

void map(Queue& queue, const Map& map) {
  const uint64_t rows = map.out.rows, chunks = divide_up(rows, kChunk), longest = std::min(rows, kChunk);
  const auto task = [=, routine = routine_of(map.formula, map.x.type), out = Operand(map.out), x = Operand(map.x),
                     y = Operand(map.y), a = map.a.bits](uint64_t first, uint64_t end) {
    Operand::Chunk outs, xs, ys;
    x.prepare(xs, longest), y.prepare(ys, longest);
    for (uint64_t piece = first; piece < end; ++piece) {
      const uint64_t row = piece % chunks * kChunk, column = piece / chunks, count = std::min(kChunk, rows - row);
      routine(out.place(row, column, outs), x.gather(row, column, count, xs), y.gather(row, column, count, ys), a,
              count);
      out.scatter(row, column, count, outs);
    }
  };
  submit(queue, "map", {&map.out, &map.x, &map.y}, chunks * map.out.columns, longest, task);
}

void transpose(Queue& queue, const View& out, const View& in) {
  constexpr uint64_t kEdge = 32;
  const uint64_t down = divide_up(out.rows, kEdge);
  with_type(out.type, [&]<class T>(T) {
    const auto task = [=, to = Elements<T>(out), from = Elements<T>(in)](uint64_t first, uint64_t end) {
      for (uint64_t square = first; square < end; ++square) {
        const uint64_t top = square % down * kEdge, left = square / down * kEdge;
        for (uint64_t column = left; column < std::min(left + kEdge, to.columns); ++column) {
          for (uint64_t row = top; row < std::min(top + kEdge, to.rows); ++row) to(row, column) = from(row, column);
        }
      }
    };
    submit(queue, "transpose", {&out, &in}, down * divide_up(out.columns, kEdge), kEdge * kEdge, task);
  });
}

}  // namespace shim::ops::host
