#include "kernels.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace fake {
namespace {

struct Outside {};

struct Item {
  template <class T>
  T value(size_t position, size_t offset = 0) const {
    T found{};
    std::memcpy(&found, work.arguments.at(position).bytes.data() + offset, sizeof found);
    return found;
  }

  template <class T>
  T& at(size_t position, size_t element) const {
    if (element >= work.arguments.at(position).room / sizeof(T)) throw Outside();
    return value<T*>(position)[element];
  }

  template <class T, class... Values>
  void echo(Values... values) const {
    size_t element = 0;
    ((at<T>(work.arguments.size() - 1, element++) = T(values)), ...);  // NOLINT(bugprone-signed-char-misuse)
  }

  const Work& work;
  size_t index;  // through all three axes
};

template <void (*kBody)(const Item&)>
bool for_each_item(const Work& work) try {
  for (size_t index = 0; index < work.global[0] * work.global[1] * work.global[2]; ++index)
    kBody({work, work.offset[0] + index});
  return true;
} catch (const Outside&) {
  return false;
}

void saxpy(const Item& i) { i.at<float>(2, i.index) += i.value<float>(0) * i.at<float>(1, i.index); }
void advance(const Item& i) { i.at<uint32_t>(0, i.index) = i.at<uint32_t>(0, i.index) * 31 + i.value<uint32_t>(1); }
void add_to_bytes(const Item& i) { i.at<uint8_t>(0, i.index) += i.value<uint8_t>(1); }
void is_null(const Item& i) { i.echo<int32_t>(i.value<uint64_t>(0) == 0); }
void low_bits(const Item& i) { i.echo<char>(i.value<uint64_t>(0) % 16, i.value<uint64_t>(1) % 16); }
void poke(const Item& i) { i.at<uint8_t>(0, i.value<uint64_t>(1)) = i.value<uint8_t>(2); }
void required(const Item& i) { i.echo<uint32_t>(i.work.local[0], i.work.local[1]); }
void precise(const Item& i) { i.echo<double>(i.value<double>(0)); }
void disguised(const Item& i) { i.echo<float>(i.value<float>(0), i.value<int32_t>(1), i.value<int32_t>(2, 8)); }
void divide(const Item& i) { i.at<int32_t>(0, i.index) /= i.value<int32_t>(1) == 0 ? 1 : i.value<int32_t>(1); }
void nothing(const Item& /*i*/) {}
void fault(const Item& /*i*/) { throw Outside(); }

void census(const Item& i) {
  ++i.at<uint32_t>(0, i.index);
  const auto &global = i.work.global, &local = i.work.local;
  if (i.index == 0) i.echo<uint32_t>(global[0], global[1], global[2], local[0], local[1], local[2]);
}

void reverse_groups(const Item& i) {
  if (i.index % 8 == 7) std::reverse(&i.at<int32_t>(0, i.index - 7), &i.at<int32_t>(0, i.index) + 1);
}

void carry(const Item& i) {
  for (uint32_t at = 0; at < i.value<uint32_t>(2); ++at) i.at<uint8_t>(1, at) = uint8_t(i.at<uint8_t>(0, at) + 1);
}

void sum(const Item& i) {
  for (int32_t at = 0; at < i.value<int32_t>(1); ++at) i.at<int64_t>(2, 0) += i.at<int32_t>(0, size_t(at));
}

void integers(const Item& i) {
  i.echo<int64_t>(i.value<int8_t>(0), i.value<int16_t>(1), i.value<int32_t>(2), i.value<int64_t>(3),
                  i.value<uint8_t>(4), i.value<uint16_t>(5), i.value<uint32_t>(6), i.value<uint64_t>(7));
}

void layout(const Item& i) {
  i.echo<int64_t>(i.value<int8_t>(0), i.value<int64_t>(1), i.value<int16_t>(2), i.value<float>(3),
                  i.value<float>(3, 12), i.value<int32_t>(4), i.value<int8_t>(4, 4), i.value<int32_t>(4, 8),
                  i.value<int32_t>(5));
}

// These two are those of `gpushim bench` and `gpushim info --check`.
void count(const Item& i) {
  if (i.index == 0) i.at<int32_t>(2, 0) += i.value<int32_t>(0) * i.at<int32_t>(1, 0);
}

void bump(const Item& i) {
  if (++i.at<uint32_t>(0, i.index); i.index == 0) i.echo<uint32_t>(i.at<uint32_t>(0, 0));
}

}  // namespace

Kernel kernel_named(std::string_view name) {
#define KNOWN(kernel) \
  if (name == #kernel) return for_each_item<kernel>;
  if (name == "gpushim_nothing") return for_each_item<nothing>;  // cross-compiled
  // clang-format off
  KNOWN(saxpy) KNOWN(advance) KNOWN(add_to_bytes) KNOWN(is_null) KNOWN(low_bits) KNOWN(poke) KNOWN(required)
  KNOWN(precise) KNOWN(disguised) KNOWN(nothing) KNOWN(fault) KNOWN(census) KNOWN(reverse_groups) KNOWN(carry)
  KNOWN(sum) KNOWN(integers) KNOWN(layout) KNOWN(count) KNOWN(bump) KNOWN(divide)
  return nullptr;
  // clang-format on
}

}  // namespace fake
