#include "cli/subcommands/run_difference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "cli/exit_status.hpp"
#include "cli/half.hpp"
#include "cli/npy.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

constexpr size_t kListedElements = 5;

struct Half {
  uint16_t bits;
  explicit operator double() const { return half_to_float(bits); }
};

// Devices fuse multiply-adds differently, and OpenCL allows a few ulps of error in its maths functions. These allow
// about 2, 80 and 4500 ulps.
template <class T>
constexpr double kDefaultTolerance = std::is_same_v<T, Half> ? 2e-3 : (std::is_same_v<T, float> ? 1e-5 : 1e-12);

// Reads a buffer in chunks, so that a large one needs little host memory. Indices must not decrease.
template <class T>
class ElementReader {
 public:
  explicit ElementReader(const Buffer& buffer) : buffer_(buffer), count_(buffer.size_bytes() / sizeof(T)) {}

  uint64_t count() const { return count_; }

  T at(uint64_t index) {
    if (index >= first_ + chunk_.size()) {
      first_ = index;
      chunk_.resize(std::min<uint64_t>(kChunkSize / sizeof(T), count_ - index));
      buffer_.read(index * sizeof(T), chunk_.data(), chunk_.size() * sizeof(T));
    }
    return chunk_[index - first_];
  }

 private:
  const Buffer& buffer_;
  uint64_t count_;
  uint64_t first_ = 0;
  std::vector<T> chunk_;
};

// In OpenCL C a 3-component vector takes the space of four, and a store may write anything to the fourth.
class VectorPadding {
 public:
  explicit VectorPadding(const gpushim_parameter& parameter) {
    const NumberType* component = element_type(parameter);
    if (parameter.width == 3 && component != nullptr) component_size_ = component->size;
  }

  bool covers(uint64_t offset) const { return component_size_ != 0 && offset / component_size_ % 4 == 3; }

 private:
  uint64_t component_size_ = 0;
};

// Finds the median of many magnitudes, rounded down to a power of two. It ignores zeros, NaN and infinities.
class MedianMagnitude {
 public:
  void add(double value) {
    if (value != 0 && std::isfinite(value)) ++histogram_[size_t(std::ilogb(value) - kMinExponent)];
  }

  // 0 if there are no magnitudes.
  double get() const {
    Histogram totals;
    std::partial_sum(histogram_.begin(), histogram_.end(), totals.begin());
    if (totals.back() == 0) return 0;
    const auto bin = std::lower_bound(totals.begin(), totals.end(), (totals.back() + 1) / 2) - totals.begin();
    return std::ldexp(1.0, int(bin) + kMinExponent);
  }

 private:
  static constexpr int kMinExponent = -1074, kMaxExponent = 1023;  // of a double
  using Histogram = std::array<uint64_t, kMaxExponent - kMinExponent + 1>;
  Histogram histogram_{};
};

// A result near zero often comes from cancellation, and has the rounding error of larger numbers. This estimates their
// size, since a fixed absolute tolerance would pass any two tiny buffers, and fail a correct matrix product. A buffer
// may be full of markers such as FLT_MAX. So only elements on which the devices are unequal can take the scale above 1.
template <class T>
double scale_of_values(const Buffer& reference, const Buffer& other, const VectorPadding& padding) {
  MedianMagnitude all, unequal;
  ElementReader<T> expected_values(reference), values(other);
  for (uint64_t index = 0; index < values.count(); ++index) {
    if (padding.covers(index * sizeof(T))) continue;
    const auto expected = double(expected_values.at(index));
    all.add(expected);
    if (expected != double(values.at(index))) unequal.add(expected);
  }
  return std::max(std::min(all.get(), 1.0), unequal.get());
}

template <class T>
Tolerance choose_tolerance(const Buffer& reference, const Buffer& other, const VectorPadding& padding,
                           const ToleranceOption& option) {
  const double relative = option.relative.value_or(kDefaultTolerance<T>);
  if (option.absolute || relative == 0) return {relative, option.absolute.value_or(0)};
  return {relative, relative * scale_of_values<T>(reference, other, padding)};
}

template <class T>
auto distance_between(T reference, T value) {
  if constexpr (std::is_integral_v<T>) {
    // Unsigned arithmetic wraps, which gives the exact distance for signed types too.
    return uint64_t(std::max(reference, value)) - uint64_t(std::min(reference, value));
  } else {
    const auto first = double(reference), second = double(value);
    if (first == second || (std::isnan(first) && std::isnan(second))) return 0.0;
    return std::isfinite(first) && std::isfinite(second) ? std::abs(first - second) : HUGE_VAL;
  }
}

template <class T, class Distance>
bool is_tolerated(T reference, Distance distance, const Tolerance& tolerance) {
  const double allowed = tolerance.absolute + tolerance.relative * std::abs(double(reference));
  return std::isfinite(double(distance)) && double(distance) <= allowed;
}

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
Difference compare_elements(const Buffer& reference, const Buffer& other, const VectorPadding& padding,
                            const ToleranceOption& option, bool is_normalized) {
  Difference difference;
  Tolerance tolerance;
  if constexpr (!std::is_integral_v<T>) {
    tolerance = choose_tolerance<T>(reference, other, padding, option);
    difference.tolerance = tolerance;
  } else if (is_normalized) {
    // These integers are rounded floats, and the least difference between two floats can round them apart.
    tolerance = option.relative ? Tolerance{*option.relative, option.absolute.value_or(0)} : Tolerance{0, 1};
    difference.tolerance = tolerance;
  }
  // Pairs are ranked by this key, so any that disagrees is above all that agree.
  std::pair<bool, decltype(distance_between(T(), T()))> worst{false, 0};
  ElementReader<T> expected_values(reference), values(other);
  for (uint64_t index = 0; index < values.count(); ++index) {
    if (padding.covers(index * sizeof(T))) continue;
    ++difference.compared;
    const T expected = expected_values.at(index), value = values.at(index);
    const auto distance = distance_between(expected, value);
    if (distance == 0) continue;
    const bool differs = !is_tolerated(expected, distance, tolerance);
    if (std::pair(differs, distance) > worst) {
      worst = {differs, distance};
      difference.largest_index = index;
    }
    if (!differs) continue;
    ++difference.differing;
    if (difference.first.size() < kListedElements) {
      difference.first.push_back({index, bytes_of(expected), bytes_of(value)});
    }
  }
  difference.largest = worst.second;
  return difference;
}

auto comparer_for(gpushim_type type) {
  switch (type) {
    case GPUSHIM_I8: return &compare_elements<int8_t>;
    case GPUSHIM_I16: return &compare_elements<int16_t>;
    case GPUSHIM_I32: return &compare_elements<int32_t>;
    case GPUSHIM_I64: return &compare_elements<int64_t>;
    case GPUSHIM_U8: return &compare_elements<uint8_t>;
    case GPUSHIM_U16: return &compare_elements<uint16_t>;
    case GPUSHIM_U32: return &compare_elements<uint32_t>;
    case GPUSHIM_U64: return &compare_elements<uint64_t>;
    case GPUSHIM_F16: return &compare_elements<Half>;
    case GPUSHIM_F32: return &compare_elements<float>;
    case GPUSHIM_F64: return &compare_elements<double>;
    default: throw std::logic_error("a buffer's elements are not numbers");
  }
}

double parse_bound(std::string_view text) {
  double bound = 0;
  try {
    number_type("f64").parse(text, &bound);
  } catch (const UsageError& error) {
    throw UsageError(std::string("--tolerance: ") + error.what());
  }
  if (!std::isfinite(bound) || bound < 0)
    throw UsageError("--tolerance must be finite and 0 or more, not " + quote(text));
  return bound;
}

}  // namespace

ToleranceOption parse_tolerance(const std::string& text) {
  const std::vector<std::string_view> items = split_list(text);
  if (items.empty() || items.size() > 2) throw UsageError("--tolerance takes REL or REL,ABS, not " + quote(text));
  ToleranceOption option;
  option.relative = parse_bound(items[0]);
  if (items.size() == 2) option.absolute = parse_bound(items[1]);
  return option;
}

Difference compare_buffers(const Argument& reference, const Argument& other, const gpushim_parameter& parameter,
                           const ToleranceOption& option) {
  const auto& image = reference.image();
  return comparer_for(reference.element().type)(reference.buffer(), other.buffer(), VectorPadding(parameter), option,
                                                image && image->is_normalized());
}

}  // namespace gpushim::cli
