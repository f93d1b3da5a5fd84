// Small writes that have been taken from the caller, and are still on their way to a GPU.
//
// They travel on a queue of their own, and Device::run() waits for them before anything else reaches the device. So
// nobody can tell that a write returned early, and a run of writes pays for one wait.
#pragma once

#include <optional>

#include "runtime/staging.hpp"

namespace shim::runtime {

class Outbox {
 public:
  Outbox(backend::Device& device, Staging& staging) : device_(device), staging_(staging) {}

  // False if the write is not for the outbox. Nothing but gpushim's own work may see the place.
  bool post(backend::Place to, const void* from, uint64_t size);

  bool is_empty() const { return used_.load(std::memory_order_acquire) == 0; }
  void settle();
  // Leaves a failure for the next settle() to report.
  void try_settling() noexcept;
  void trim() noexcept;

 private:
  void wait();  // with the lock held

  backend::Device& device_;
  Staging& staging_;
  std::mutex mutex_;
  std::unique_ptr<backend::Queue> queue_;
  std::optional<Staging::Arena> arena_;
  std::unique_ptr<std::byte[]> plain_;  // serves until a write is worth an arena
  std::atomic<uint64_t> used_{0};
};

}  // namespace shim::runtime
