#include "runtime/launch/checking.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "runtime/kernel.hpp"
#include "runtime/transfer/fill.hpp"
#include "runtime/transfer/transfers.hpp"
#include "support/settings.hpp"

namespace shim::runtime {
namespace {

// Fills a new buffer. It is a NaN as a float, and two of it are a NaN as a double.
constexpr uint32_t kPoison = 0xFFF7DEAD;

enum class Side { before, after };
using Guard = std::array<std::byte, kGuardSize>;

// One byte of a guard's pattern.
//
// A write shows only if it changes the guard. A kernel that overruns its output mostly overruns its inputs too, so what
// it writes is often a function of another guard, or of the same one. The pattern is chosen so that the usual functions
// change a number of any type.
uint8_t guard_byte(uint64_t seed, uint64_t index) {
  // The top byte of each 32-bit word. The first floats and doubles are of ordinary size, since sin(x) and the like
  // leave a tiny number as it is. Then come negative ones, for fabs(x), and tiny ones, on which the smallest addition
  // shows.
  constexpr std::array<uint8_t, 8> kTopBytes{0x3C, 0x3F, 0x3C, 0x3F, 0xBC, 0xBF, 0x0A, 0x0A};
  const uint64_t word = index / 4;

  // Each byte differs from guard to guard and along each guard, so that a copy shows. Bytes 1 and 3 of a word hold the
  // exponents of halves and floats, so they have few values. The counts are primes, so that a whole word repeats only
  // 11811 seeds later.
  struct Values {
    uint64_t first, count;
  };
  const std::array<Values, 4> values_of_byte{{{1, 127}, {0x30, 31}, {1, 127}, {kTopBytes[word % kTopBytes.size()], 3}}};
  const auto [first, count] = values_of_byte[index % 4];
  const uint64_t step = (seed + index / 16 * 1009) % count;

  // Of two guards, each is the larger in two words of every four, so that both a maximum and a minimum show.
  const bool descends = word % 4 == 1 || word % 4 == 2;
  return uint8_t(first + (descends ? count - 1 - step : step));
}

// The pattern starts at the buffer and runs away from it, 8 bytes at a time.
Guard guard_of(const Allocation& allocation, Side side) {
  const uint64_t seed = 2 * allocation.guard_number + (side == Side::after ? 1 : 0);
  Guard guard;
  for (uint64_t at = 0; at < kGuardSize; ++at) {
    const uint64_t mirrored = kGuardSize - 8 - at / 8 * 8 + at % 8;
    guard[side == Side::after ? at : mirrored] = std::byte{guard_byte(seed, at)};
  }
  return guard;
}

uint64_t offset_of(const Allocation& allocation, Side side) {
  return side == Side::after ? kGuardSize + allocation.guarded_size : 0;
}

// Says where the kernel wrote outside the buffer, or returns "". It repairs the guards for the next launch. A write may
// leave an element's low bytes as they were, so the position is that of the first element that changed.
std::string find_overrun(Queue& queue, const Buffer& buffer, int64_t element_size) {
  const uint64_t size = buffer.allocation->guarded_size;
  const auto whole = Ref<Buffer>::make(buffer.device(), buffer.allocation, uint64_t{0}, size + 2 * kGuardSize);
  std::string found;
  for (const Side side : {Side::before, Side::after}) {
    const uint64_t offset = offset_of(*buffer.allocation, side);
    const Guard intact = guard_of(*buffer.allocation, side);
    Guard guard;
    read(&queue, *whole, offset, guard.data(), kGuardSize);
    if (guard == intact) continue;
    const auto changed = std::mismatch(guard.begin(), guard.end(), intact.begin()).first - guard.begin();
    const int64_t at = int64_t(offset - kGuardSize) + changed - changed % element_size;
    found = format("at byte {} of a buffer of {} bytes", at, size);
    write(&queue, *whole, offset, intact.data(), kGuardSize);
  }
  return found;
}

}  // namespace

bool is_checking() {
  static const bool checking = settings::freeze(Setting::check, [](std::string_view value) {
    settings::check_switch(Setting::check, value);
    return settings::is_on(value);
  });
  return checking;
}

Ref<Buffer> with_guards(const Buffer& whole) {
  const uint64_t size = whole.size - 2 * kGuardSize;
  fill(nullptr, whole, kGuardSize, round_up(size, sizeof kPoison), std::as_bytes(std::span(&kPoison, 1)));
  static std::atomic<uint64_t> count{0};
  Allocation& allocation = *whole.allocation;
  allocation.guarded_size = size;
  allocation.guard_number = count++;
  for (const Side side : {Side::before, Side::after})
    write(nullptr, whole, offset_of(allocation, side), guard_of(allocation, side).data(), kGuardSize);
  return whole.view(kGuardSize, size);
}

void check_launch(const Kernel& kernel, Queue& queue, std::span<const Argument> arguments) {
  try {
    queue.wait(backend::kForever);
  } catch (const Error& error) {
    throw Error(error.status, format("the kernel {} failed: {}", kernel.signature.name, error.what()),
                error.driver_code);
  }
  std::vector<std::string> faults;
  for (size_t position = 0; position < arguments.size(); ++position) {
    const Argument& argument = arguments[position];
    const Buffer* buffer = argument.type == Type::buffer ? argument.buffer : nullptr;
    if (argument.type == Type::image) buffer = argument.image->pixels.get();
    if (buffer == nullptr || buffer->allocation->guarded_size == 0) continue;
    const auto& parameters = kernel.signature.parameters;
    const Type element = position < parameters.size() ? parameters[position].element : Type::unknown;
    const auto element_size = std::max<int64_t>(size_of(element), 1);
    if (const std::string where = find_overrun(queue, *buffer, element_size); !where.empty()) {
      faults.push_back(
          format("{} was written outside its memory, {}", kernel.checker.describe_parameter(position), where));
    }
  }
  if (!faults.empty()) fail(Status::invalid_argument, "{} (found by GPUSHIM_CHECK)", join(faults, "; "));
}

}  // namespace shim::runtime
