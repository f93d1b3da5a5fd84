// A value that is made once and never destroyed, as by a function's static. That would hang a child which was forked
// while another thread was making it.
#pragma once

#include <atomic>
#include <mutex>

#include "support/process.hpp"

namespace shim {

template <class T>
class Once {
 public:
  // `make(interrupted)` returns a new T. It is told if a thread of the parent process had begun to.
  template <class Make>
  const T& get(const Make& make) {
    if (const T* value = value_.load(std::memory_order_acquire)) return *value;
    Turn* turn = turn_;
    if (turn == nullptr || turn->made.inherited()) {
      auto fresh = std::make_unique<Turn>();
      fresh->follows_parents = turn != nullptr;
      if (turn_.compare_exchange_strong(turn, fresh.get())) turn = fresh.release();
    }
    const std::lock_guard lock(turn->mutex);
    if (value_ == nullptr) value_ = make(turn->follows_parents);
    return *value_;
  }

 private:
  struct Turn {
    ForkMark made;
    std::mutex mutex;
    bool follows_parents = false;
  };

  std::atomic<const T*> value_{nullptr};
  std::atomic<Turn*> turn_{nullptr};
};

// One mutex for each Tag, which no child inherits locked. Take no other lock while holding it.
template <class Tag>
std::mutex& process_mutex() {
  static constinit std::mutex mutex;
  static constinit std::atomic<bool> is_registered{false};
  if (!is_registered.exchange(true)) around_fork([] { mutex.lock(); }, [] { mutex.unlock(); });
  return mutex;
}

}  // namespace shim
