#include "ops/pivots.hpp"

#include <cmath>
#include <limits>

#include "ops/elementwise.hpp"
#include "ops/reductions.hpp"
#include "ops/workbench.hpp"

namespace shim::ops {

Pivots::Pivots(Queue& queue, const View& lower, const View& upper, const View* matrix)
    : count_(std::min(lower.rows, lower.columns)),
      found_(View::create(*lower.device, lower.type, 2 * count_ + (matrix != nullptr ? 1 : 0))) {
  View pairs = found_;
  pairs.rows = count_, pairs.columns = 2, pairs.across = int64_t(count_);
  Engine::of(*lower.device).weigh_pivots(queue, pairs, lower, upper);
  if (matrix != nullptr) reduce_whole(queue, Reduction::sum, found_.block(2 * count_, 0, 1, 1), *matrix, *matrix);
  ready_ = queue.record();
}

void Pivots::fetch() {
  numbers_.resize(found_.count());
  ready_->wait(backend::kForever);
  read(Workbench::of(*found_.device).aside.get(), found_, {numbers_.data(), Type::f64, true});
}

bool Pivots::is_noise(uint64_t column, double pivot) const {
  constexpr uint64_t kMostErrors = 16;  // errors mostly cancel, so they do not grow with the count of terms
  const double epsilon = with_real(found_.type, []<class T>(T) -> double { return std::numeric_limits<T>::epsilon(); });
  return pivot == 0 || std::abs(pivot) < double(std::min(column, kMostErrors)) * epsilon * numbers_[count_ + column];
}

bool Pivots::matrix_is_finite() const { return std::isfinite(numbers_.back()); }

}  // namespace shim::ops
