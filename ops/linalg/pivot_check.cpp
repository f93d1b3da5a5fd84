#include "ops/linalg/pivot_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/device_state.hpp"
#include "ops/elementwise.hpp"
#include "ops/host_copies.hpp"
#include "ops/linalg/triangular.hpp"
#include "ops/reductions.hpp"

namespace shim::ops {
namespace {

// Finds the x whose last element is 1, and for which upper x is 0 in every row but the last. For each row, returns the
// Euclidean norm of the terms that add up to that row of upper x.
View term_norms(Queue& queue, const View& upper, bool is_unit) {
  Device& device = *upper.device;
  const uint64_t size = upper.rows;
  const View one = View::scalar(upper.type, 1), x = View::create(device, upper.type, size);
  assign(queue, x, View::scalar(upper.type, 0));
  assign(queue, x.block(size - 1, 0, 1, 1), is_unit ? one : upper.block(size - 1, size - 1, 1, 1));
  solve_triangular(queue, upper, is_unit ? Triangle::unit_upper : Triangle::upper, x);

  const View terms = copy_of(queue, upper.transposed(), upper.type);
  if (is_unit) assign(queue, terms.diagonal(), one);
  View norms = View::create(device, upper.type, size);
  map(queue, Formula::multiply, terms, {terms, x.repeated_column(size)});
  Engine::of(device).clear_upper(queue, terms);
  reduce_columns(queue, Reduction::norm, norms, terms, terms);
  return norms;
}

}  // namespace

PivotCheck::PivotCheck(Queue& queue, const View& factors, Factorization kind, const View* matrix)
    : queue_(queue),
      lower_(factors),
      upper_(kind == Factorization::lu ? factors : factors.transposed()),
      lower_is_unit_(kind == Factorization::lu),
      count_(std::min(factors.rows, factors.columns)),
      epsilon_(factors.type == Type::f32 ? double{std::numeric_limits<float>::epsilon()}
                                         : std::numeric_limits<double>::epsilon()),
      on_device_(View::create(*factors.device, factors.type, 2 * count_ + (matrix != nullptr ? 1 : 0))) {
  Engine::of(*factors.device).sum_pivot_magnitudes(queue, on_device_.reshaped(count_, 2), lower_, upper_);
  if (matrix != nullptr) reduce_whole(queue, Reduction::sum, on_device_.block(2 * count_, 0, 1, 1), *matrix, *matrix);
  ready_ = queue.record();
}

void PivotCheck::fetch() {
  on_host_.resize(on_device_.count());
  ready_->wait(backend::kForever);
  read(DeviceState::of(*on_device_.device).side_queue.get(), on_device_, {on_host_.data(), Type::f64, true});
}

// A change E to the matrix moves the pivot by y E x, where x and y are the nearly null vectors of the factors up to
// that pivot. Each product of an element of L and one of U is assumed to add an independent error of epsilon times
// its size.
double PivotCheck::relative_error(uint64_t column) const {
  const uint64_t size = column + 1;
  const View left = term_norms(queue_, lower_.block(0, 0, size, size).transposed(), lower_is_unit_);
  const View right = term_norms(queue_, upper_.block(0, 0, size, size), false);
  std::vector<double> left_norms(size), right_norms(size);
  read(&queue_, left, {left_norms.data(), Type::f64, true});
  read(&queue_, right, {right_norms.data(), Type::f64, true});
  double error = 0;
  for (uint64_t step = 0; step < size; ++step)
    error = std::hypot(error, left_norms[step] / left_norms[column] * (right_norms[step] / right_norms[column]));
  return epsilon_ * error;
}

std::optional<uint64_t> PivotCheck::find_negligible() const {
  constexpr size_t kMaxExamined = 3;
  std::vector<std::pair<double, uint64_t>> suspects;  // how much was cancelled, and where
  for (uint64_t column = 0; column < count_; ++column) {
    const double pivot = std::abs(on_host_[column]);
    if (pivot == 0) return column;
    // Cholesky's pivot is the square root of what remained, so it counts twice.
    const double cancelled = on_host_[count_ + column] / pivot / (lower_is_unit_ ? 1 : pivot);
    // It is suspect if cancellation took more than half of its digits.
    if (cancelled * std::sqrt(epsilon_) > 1) suspects.emplace_back(cancelled, column);
  }
  std::sort(suspects.rbegin(), suspects.rend());
  suspects.resize(std::min(suspects.size(), kMaxExamined));
  // A singular matrix's pivot is about as large as its estimated error, or in a large matrix a few times larger.
  for (const auto& [cancelled, column] : suspects) {
    if (relative_error(column) * (4 + std::sqrt(double(column)) / 4) > 1) return column;
  }
  return std::nullopt;
}

bool PivotCheck::all_finite() const {
  const auto is_finite = [](double number) { return std::isfinite(number); };
  return is_finite(on_host_.back()) && std::all_of(diagonal().begin(), diagonal().end(), is_finite);
}

}  // namespace shim::ops
