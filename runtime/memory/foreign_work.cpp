#include "runtime/memory/foreign_work.hpp"

#include "support/trace/trace.hpp"

namespace shim::runtime {
namespace {

// A capture cannot depend on work outside it, so the host waits in its place.
void follow(backend::Queue& queue, backend::Event& event) {
  if (queue.is_capturing()) {
    event.wait(backend::kForever);
  } else {
    queue.after(event);
  }
}

}  // namespace

void ForeignWork::join(backend::Queue& queue) {
  const std::lock_guard lock(mutex_);
  // This is cleared before the event is recorded, so a launch that still sees it set is ahead of the event.
  backend::Queue* follower = follower_.exchange(nullptr);
  try {
    if (follower != nullptr) follow(queue, *follower->record());
  } catch (...) {
    follower_ = follower;
    throw;
  }
  if (tail_) follow(queue, *tail_);
  tail_.reset();
  has_own_work_ = true;
  needs_join_ = false;
}

void ForeignWork::append(backend::Queue& stream, const std::function<void()>& follow_queue,
                         const std::function<void()>& enqueue) {
  const std::lock_guard lock(mutex_);
  const bool has_own_work = has_own_work_.exchange(false);
  try {
    if (has_own_work) follow_queue();
    if (tail_) stream.after(*tail_);
    enqueue();
  } catch (...) {
    has_own_work_ = true;  // there is no new tail that covers it
    throw;
  }

  try {
    tail_ = stream.record();
    needs_join_ = true;
    trace::kept("event", tail_->handle);
  } catch (const std::exception&) {
    stream.synchronize();  // the work is queued, and nothing else could tell when it ends
  }
}

void ForeignWork::add_default_stream(backend::Queue& follower) {
  if (follower_.load() != nullptr && needs_join()) return;
  const std::lock_guard lock(mutex_);
  follower_ = &follower;
  needs_join_ = true;
}

}  // namespace shim::runtime
