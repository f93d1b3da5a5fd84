#include "runtime/completions.hpp"

#include <chrono>
#include <condition_variable>
#include <map>

#include "runtime/exit_delay.hpp"
#include "support/os/machine.hpp"

namespace shim::runtime::completions {
namespace {

using Clock = std::chrono::steady_clock;

// The usual size of a thread's stack on Linux, since a callback may run an interpreter.
constexpr uint64_t kStackSize = 8 << 20;

std::atomic<bool> is_stopped{false};

struct Waiter {
  Ref<Event> event;
  Callback callback;
  std::exception_ptr failure{};
};
// By their events' positions. The thread moves the nodes from one of these to another, which cannot fail.
using Waiters = std::multimap<Event::Position, Waiter>;

// True if the event has completed or failed.
bool poll(Waiter& waiter) noexcept try {
  return waiter.event->device().run_without_flush([&] { return waiter.event->native->wait(0); });
} catch (...) {
  waiter.failure = std::current_exception();
  return true;
}

// Each queue is polled only up to its first event that is still pending.
Waiters take_completed(Waiters& waiting) {
  Waiters completed;
  const ExitDelay delay;
  for (auto next = waiting.begin(); next != waiting.end() && !is_stopped;) {
    if (poll(next->second)) {
      completed.insert(waiting.extract(next++));
    } else {
      next = waiting.upper_bound({next->first.queue, UINT64_MAX});
    }
  }
  return completed;
}

class CallbackThread {
 public:
  void add(Waiter waiter) {
    const std::lock_guard lock(mutex_);
    const auto body = [](void* self) -> void* { static_cast<CallbackThread*>(self)->run(); };
    if (!is_started_) is_started_ = machine::start_thread(body, this, kStackSize);
    if (!is_started_) fail(Status::out_of_memory, "the system refused a thread for callbacks");
    const Event::Position position = waiter.event->position;
    added_.emplace(position, std::move(waiter));
    was_added_.notify_one();
  }

 private:
  [[noreturn]] void run() {
    Waiters waiting;
    auto last_change = Clock::now();
    while (true) {
      const bool has_new = take_added(waiting, Clock::now() - last_change);
      Waiters completed = take_completed(waiting);
      if (has_new || !completed.empty()) last_change = Clock::now();
      while (!completed.empty()) {
        const auto node = completed.extract(completed.begin());
        node.mapped().event = {};  // first, because the callback may let the process exit
        node.mapped().callback(node.mapped().failure);
      }
    }
  }

  // Sleeps until the next poll is due, or until a callback is added. True if one was.
  bool take_added(Waiters& waiting, std::chrono::nanoseconds waited) {
    std::unique_lock lock(mutex_);
    const auto has_added = [&] { return !added_.empty(); };
    if (waiting.empty() || is_stopped) {
      was_added_.wait(lock, has_added);
    } else {
      was_added_.wait_for(lock, std::chrono::nanoseconds(backend::poll_interval(uint64_t(waited.count()))), has_added);
    }
    const bool has_new = has_added();
    waiting.merge(added_);
    return has_new;
  }

  std::mutex mutex_;
  std::condition_variable was_added_;
  Waiters added_;
  bool is_started_ = false;
};

}  // namespace

void add(Event& event, Callback callback) {
  if (event.device().inherited()) event.device().require_usable();
  static constinit PerProcess<CallbackThread> thread;
  thread.get([](const CallbackThread* /*parents*/) { return CallbackThread(); })
      .add({Ref<Event>::to(event), std::move(callback)});
}

void stop() noexcept { is_stopped = true; }

}  // namespace shim::runtime::completions
