#include "ops/host/reductions.hpp"

#include <algorithm>

#include "ops/host/scalars.hpp"
#include "ops/host/tasks.hpp"

namespace shim::ops::host {
namespace {

// Several states are under way at once: lanes of one column, or where neighbours lie in a row, a band of columns.
constexpr uint64_t kLanes = 8, kBand = 256;

uint64_t rows_in_part(const Pass& pass) { return kLongestChain * (pass.x.is_by_columns() ? kLanes : 1); }

// `read(row, column)` gives a state, and `write(part, column, state)` takes one.
template <class State, class Read, class Join, class Write>
void submit_pass(Queue& queue, const Pass& pass, State start, Read read, Join join, Write write) {
  const uint64_t rows = pass.x.rows, columns = pass.x.columns, parts = pass.parts, height = rows_in_part(pass);
  const uint64_t band = pass.x.is_by_columns() ? 1 : kBand;
  const auto task = [=](uint64_t first, uint64_t end) {
    std::array<State, kBand> states;
    for (uint64_t piece = first; piece < end; ++piece) {
      const uint64_t part = piece % parts, left = piece / parts * band, width = std::min(band, columns - left);
      const uint64_t bottom = std::min(rows, (part + 1) * height);
      uint64_t row = part * height;
      std::fill_n(states.begin(), std::max(width, kLanes), start);
      if (band == 1 && row + kLanes <= bottom) {
        for (; row + kLanes <= bottom; row += kLanes) {
#pragma omp simd
          for (uint64_t lane = 0; lane < kLanes; ++lane) states[lane] = join(states[lane], read(row + lane, left));
        }
        for (uint64_t lane = 1; lane < kLanes; ++lane) states[0] = join(states[0], states[lane]);
      }
      for (; row < bottom; ++row) {
#pragma omp simd
        for (uint64_t column = 0; column < width; ++column)
          states[column] = join(states[column], read(row, left + column));
      }
      for (uint64_t column = 0; column < width; ++column) write(part, left + column, states[column]);
    }
  };
  submit(queue, "reduce", {&pass.out, &pass.x, &pass.y}, parts * divide_up(columns, band),
         std::min(rows, height) * std::min(columns, band), task);
}

}  // namespace

uint64_t parts_of(const Pass& pass) { return divide_up(pass.x.rows, rows_in_part(pass)); }

void reduce(Queue& queue, const Pass& pass) {
  with_scalars(pass.x.type, [&]<class T>(T) {
    Scalars<T>::with_reduction(pass.reduction, [&]<class State>(State start, auto lift, auto join, auto end) {
      static_assert(sizeof(State) <= builtin::kStateSize);
      const auto write = [end, states = Elements<State>(pass.out),
                          results = Elements<decltype(end(start, 0))>(pass.out), is_last = pass.is_last,
                          count = pass.count](uint64_t part, uint64_t column, State state) {
        is_last ? void(results(0, column) = end(state, count)) : void(states(part, column) = state);
      };
      if (pass.of_states) return submit_pass(queue, pass, start, Elements<State>(pass.x), join, write);
      const auto read = [lift, x = Elements<T>(pass.x), y = Elements<T>(pass.y), down = pass.place_down,
                         across = pass.place_across](uint64_t row, uint64_t column) {
        return lift(x(row, column), y(row, column), int64_t(row) * down + int64_t(column) * across);
      };
      submit_pass(queue, pass, start, read, join, write);
    });
  });
}

}  // namespace shim::ops::host
