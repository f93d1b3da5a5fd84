#include "runtime/outbox.hpp"

#include <cstring>

#include "support/trace.hpp"

namespace shim::runtime {

bool Outbox::post(backend::Place to, const void* from, uint64_t size) {
  constexpr uint64_t kLargest = 128 << 10;  // above it a driver's own copy arrives sooner
  if (size > kLargest || !staging_.is_for_gpu_memory() || !staging_.is_ordinary(from, size)) return false;
  const std::lock_guard lock(mutex_);
  if (!plain_) {
    queue_ = device_.new_queue(false);
    trace::kept("queue", queue_->handle);
    plain_.reset(new std::byte[Staging::kArenaSize]);
  }
  if (size >= Staging::kSmall && !arena_) arena_.emplace(staging_);
  if (size > Staging::kArenaSize - used_) wait();
  std::byte* copy = (arena_ && arena_->data != nullptr ? arena_->data : plain_.get()) + used_;
  queue_->write(to, std::memcpy(copy, from, size), size, false);
  used_ += round_up(size, 256);
  return true;
}

void Outbox::wait() {
  if (is_empty()) return;
  try {
    queue_->finish_briefly();
  } catch (...) {
    used_ = 0;
    throw;
  }
  used_ = 0;
}

void Outbox::settle() {
  const std::lock_guard lock(mutex_);
  wait();
}

void Outbox::try_settling() noexcept try {
  if (is_empty()) return;
  const std::lock_guard lock(mutex_);
  queue_->finish_briefly();
  used_ = 0;
} catch (const std::exception&) {
}

void Outbox::trim() noexcept {
  try_settling();
  const std::lock_guard lock(mutex_);
  if (is_empty()) arena_.reset();
}

}  // namespace shim::runtime
