// Work that gpushim has queued on the application's streams, and that counts as work of a device's default queue.
//
// The queue does not wait for that work when it is queued. It joins it just before the queue itself is next used. So a
// series of launches on the application's streams never touches the queue.
//
// The application may destroy a stream as soon as a launch returns, so an event stands for the work: the tail. Each
// such launch first waits for the tail before it, so the latest covers them all. Work on the default stream needs no
// event until the join, because that stream has a follower on which one can be recorded at any time.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "backends/backend.hpp"

namespace shim::runtime {

class ForeignWork {
 public:
  bool needs_join() const { return needs_join_.load(); }
  // Makes the queue's later work wait for the foreign work.
  void join(backend::Queue& queue);

  // Call after queuing work on the queue itself.
  void note_own_work() {
    if (!has_own_work_.load()) has_own_work_ = true;
  }

  // Calls `enqueue`, which queues work on `stream`, so that the work comes after the tail and becomes the new one. If
  // the queue has had work of its own since the last call, `follow_queue` is called first.
  void append(backend::Queue& stream, const std::function<void()>& follow_queue, const std::function<void()>& enqueue);

  // Call after queuing work on the default stream.
  void add_default_stream(backend::Queue& follower);

 private:
  std::atomic<bool> needs_join_{false}, has_own_work_{false};
  std::atomic<backend::Queue*> follower_{nullptr};  // set while the default stream has work to join
  std::mutex mutex_;
  std::unique_ptr<backend::Event> tail_;
};

}  // namespace shim::runtime
