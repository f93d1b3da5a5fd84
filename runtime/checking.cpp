#include "runtime/checking.hpp"

#include <algorithm>

#include "runtime/kernel.hpp"
#include "runtime/transfers.hpp"
#include "support/settings.hpp"

namespace shim::runtime {
namespace {

// A NaN both as a float and, twice over, as a double.
constexpr uint32_t kPoison = 0xFFF7DEAD;
// As a float it is tiny, so that adding to it or scaling it shows, as it would not on a NaN.
constexpr std::byte kGuard{0x0A};

void restore_guard(Queue* queue, const Buffer& whole, uint64_t offset) {
  fill(queue, whole, offset, kGuardSize, {&kGuard, 1});
}

// Where the kernel wrote outside the buffer, or "".
std::string trespass_on(Queue& queue, const Buffer& buffer) {
  const uint64_t size = buffer.allocation->guarded_size;
  const auto whole = Ref<Buffer>::make(buffer.device(), buffer.allocation, uint64_t{0}, size + 2 * kGuardSize);
  std::vector<std::byte> guard(kGuardSize);
  std::string found;
  for (const uint64_t offset : {uint64_t{0}, kGuardSize + size}) {
    read(&queue, *whole, offset, guard.data(), kGuardSize);
    const auto changed = std::find_if(guard.begin(), guard.end(), [](std::byte byte) { return byte != kGuard; });
    if (changed == guard.end()) continue;
    found =
        sprint("at byte {} of a buffer of {} bytes", int64_t(offset - kGuardSize) + (changed - guard.begin()), size);
    restore_guard(&queue, *whole, offset);
    queue.wait(backend::kForever);
  }
  return found;
}

}  // namespace

bool is_checking() {
  static const bool checking = [] {
    settings::check_switch(Setting::check, settings::get(Setting::check));
    return settings::is_on(settings::fix(Setting::check));
  }();
  return checking;
}

Ref<Buffer> with_guards(const Buffer& whole) {
  const uint64_t size = whole.size - 2 * kGuardSize;
  fill(nullptr, whole, kGuardSize, round_up(size, sizeof kPoison), std::as_bytes(std::span(&kPoison, 1)));
  for (const uint64_t offset : {uint64_t{0}, kGuardSize + size}) restore_guard(nullptr, whole, offset);
  whole.device().default_queue().wait(backend::kForever);
  whole.allocation->guarded_size = size;
  return whole.view(kGuardSize, size);
}

void check_launch(const Kernel& kernel, Queue& queue, std::span<const Argument> arguments) {
  try {
    queue.wait(backend::kForever);
  } catch (const Error& error) {
    throw Error(error.status, sprint("the kernel {} failed: {}", kernel.signature.name, error.what()),
                error.driver_code);
  }
  std::vector<std::string> faults;
  for (size_t position = 0; position < arguments.size(); ++position) {
    const Buffer* buffer = arguments[position].type == Type::buffer ? arguments[position].buffer : nullptr;
    if (buffer == nullptr || buffer->allocation->guarded_size == 0) continue;
    if (const std::string where = trespass_on(queue, *buffer); !where.empty()) {
      faults.push_back(sprint("{} was written outside its memory, {}", kernel.checker.title(position), where));
    }
  }
  if (!faults.empty()) fail(Status::invalid_argument, "{} (found by GPUSHIM_CHECK)", join(faults, "; "));
}

}  // namespace shim::runtime
