// Hands batches of events to the thread that writes them.
#include "support/trace/sinks/batch_writer.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/os/machine.hpp"
#include "support/settings.hpp"
#include "support/trace/trace.hpp"

namespace shim::trace {

// The body of the background thread.
void BatchWriter::SharedState::write_batches() {
  std::unique_lock lock(mutex);
  while (true) {
    changed.condition.wait(lock, [&] { return is_stopping || pending_size > 0; });
    if (pending_size == 0) return;
    lock.unlock();
    output.write({pending, pending_size});
    lock.lock();
    pending_size = 0;
    changed.condition.notify_all();
  }
}

bool BatchWriter::start_thread() {
  // An application that sets GPUSHIM_THREADS wants its threads for its own work.
  if (!settings::get(Setting::threads).empty()) return false;

  // The thread's argument is a reference to the shared state, which the thread deletes as it ends.
  using Reference = std::shared_ptr<SharedState>;
  const auto body = [](void* argument) -> void* {
    const std::unique_ptr<Reference> owned(static_cast<Reference*>(argument));
    (*owned)->write_batches();
    return nullptr;
  };
  auto* reference = new Reference(shared_);
  const bool started = machine::start_thread(body, reference, machine::kServiceThreadStackSize);
  if (!started) delete reference;
  return started;
}

void BatchWriter::flush(uint64_t time) {
  last_flush_time_ = std::max(last_flush_time_, time);
  constexpr size_t kSizeWorthAThread = 16 << 10;
  if (!has_thread_ && may_buffer_ && batch_size_ > kSizeWorthAThread) has_thread_ = start_thread();
  if (has_thread_) {
    hand_batch_to_thread();
  } else {
    write_now("");
  }
}

void BatchWriter::flush_any() {
  if (batch_size_ > 0) flush(now());
}

void BatchWriter::finish() {
  stop_thread();
  write_now("");
  shared_->output.finish();
}

void BatchWriter::hand_batch_to_thread() {
  SharedState& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  shared.changed.condition.wait(lock, [&] { return shared.pending_size == 0; });
  shared.pending = batch_;
  shared.pending_size = batch_size_.exchange(0);
  batch_ = batch_ == shared.buffers[0].data() ? shared.buffers[1].data() : shared.buffers[0].data();
  shared.changed.condition.notify_all();
}

void BatchWriter::write_now(std::string_view text) {
  // The thread's batch must be written first. A signal handler cannot take the lock, so this polls. It has a time
  // limit, because that thread may be the one that has crashed.
  constexpr uint64_t kMaxWaitNanoseconds = 1'000'000'000;
  const uint64_t start = now();
  while (shared_->pending_size > 0 && now() - start < kMaxWaitNanoseconds) std::this_thread::yield();
  shared_->output.write({batch_, batch_size_.exchange(0)});
  shared_->output.write(text);
}

void BatchWriter::stop_thread() {
  std::unique_lock lock(shared_->mutex);
  shared_->is_stopping = true;
  shared_->changed.condition.notify_all();
  // The wait has a time limit, because Windows kills the thread before it tells a library that the process is exiting.
  shared_->changed.condition.wait_for(lock, std::chrono::seconds(10), [&] { return shared_->pending_size == 0; });
}

}  // namespace shim::trace
