// Lazy initialisation that is safe across fork(). The values are never destroyed.
//
// A function's static variable is not safe: a child that is forked while another thread initialises one inherits its
// locked guard, and hangs.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "support/os/process.hpp"

namespace shim {

// A value that a forked child does not inherit: the child makes its own.
template <class T>
class PerProcess {
 public:
  // `make(inherited)` returns a T. It is given the parent process's value, or null if there is none. It takes no lock,
  // so several threads may run it at once; the first to finish wins, and the others' results are destroyed.
  template <class Make>
  T& get(const Make& make) {
    Instance* current = current_;
    if (current != nullptr && !current->creator.inherited()) return current->value;

    const T* inherited = current != nullptr ? &current->value : nullptr;
    std::unique_ptr<Instance> made(new Instance{{}, make(inherited)});
    // If another thread has won, this sets `current` to that thread's instance.
    const bool won = current_.compare_exchange_strong(current, made.get());
    if (won) current = made.release();
    return current->value;
  }

 private:
  struct Instance {
    ForkMark creator;
    T value;
  };
  std::atomic<Instance*> current_{nullptr};
};

// A value that is made once, and that a forked child inherits.
template <class T>
class Once {
 public:
  // `make(interrupted)` returns a pointer to a new T. `interrupted` is true if this process was forked while a thread
  // of its parent was inside `make`. If `make` throws, the next call tries again.
  template <class Make>
  const T& get(const Make& make) {
    if (const T* value = value_.load(std::memory_order_acquire)) return *value;

    State& state = state_.get([](const State* inherited) {
      const bool interrupted = inherited != nullptr && (inherited->is_making || inherited->interrupted);
      return State{interrupted};
    });
    const std::lock_guard lock(state.mutex);
    const ScopedFlag making(state.is_making);
    if (value_ == nullptr) value_ = make(state.interrupted);
    return *value_;
  }

 private:
  // Each process has its own, so that a child never inherits the mutex locked.
  struct State {
    bool interrupted;
    bool is_making = false;
    std::mutex mutex{};
  };

  // Sets a flag until the end of the scope.
  struct ScopedFlag {
    explicit ScopedFlag(bool& flag) : flag(flag) { flag = true; }
    ~ScopedFlag() { flag = false; }
    bool& flag;
  };

  std::atomic<const T*> value_{nullptr};
  PerProcess<State> state_;
};

// One mutex for each Tag. fork() takes it first, so no child inherits it locked. Take no other lock while holding it.
template <class Tag>
std::mutex& process_mutex() {
  static std::mutex mutex;  // constant-initialised on every system that forks, so it has no guard
  static constinit std::atomic<bool> is_registered{false};
  const bool was_registered = is_registered.load(std::memory_order_relaxed) || is_registered.exchange(true);
  if (!was_registered) around_fork([] { mutex.lock(); }, [] { mutex.unlock(); });
  return mutex;
}

}  // namespace shim
