// Buffers the text of a trace's events, and writes it in batches.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "support/trace/buffer_writer.hpp"
#include "support/trace/output.hpp"

namespace shim::trace {

// Writing an event to a file takes a third as long as formatting it. So once a batch is more than a few events,
// a background thread does the writing, with double buffering: it writes one buffer while events fill the other.
class BatchWriter {
 public:
  // begin_event() guarantees this much room.
  static constexpr size_t kMaxEventSize = 1 << 18;

  // Unless `may_buffer` is true, each event is written at once.
  BatchWriter(Output output, bool may_buffer)
      : shared_(std::make_shared<SharedState>(std::move(output))), may_buffer_(may_buffer) {}
  BatchWriter(const BatchWriter&) = delete;
  BatchWriter& operator=(const BatchWriter&) = delete;

  BufferWriter begin_event() { return {batch_ + batch_size_.load(std::memory_order_relaxed)}; }

  // `time` is when the event ended, which saves reading the clock. It must not be in the future.
  void end_event(BufferWriter writer, uint64_t time) {
    const auto size = size_t(writer.cursor - batch_);
    batch_size_.store(size, std::memory_order_release);
    // The background thread was the last to read this memory, so the next event would wait for it.
    constexpr size_t kUsualEventSize = 768, kCacheLineSize = 64;
    for (size_t ahead = 0; ahead < kUsualEventSize; ahead += kCacheLineSize)
      __builtin_prefetch(writer.cursor + ahead, 1);
    if (size > kFullBatchSize || time > last_flush_time_ + kMaxDelayNanoseconds || !may_buffer_) flush(time);
  }

  // Has the buffered events written. Where a watcher thread calls this, the program's own threads seldom flush at all.
  void flush_any();

  // Writes all complete events and then `text`, on the calling thread. A signal handler may call it.
  void write_now(std::string_view text);

  // Writes all that is left, and lets the background thread end.
  void finish();

 private:
  static constexpr size_t kFullBatchSize = 1 << 18;
  // While events keep coming, none waits longer than this to be written.
  static constexpr uint64_t kMaxDelayNanoseconds = 100'000'000;

  // The background thread is never joined, so it shares the ownership of all that it uses.
  struct SharedState {
    explicit SharedState(Output output) : output(std::move(output)) {}
    void write_batches();

    Output output;
    std::array<std::array<char, kFullBatchSize + kMaxEventSize>, 2> buffers;
    std::mutex mutex;
    // The union skips the condition variable's destructor, which in a forked child would wait for the parent's thread.
    union NeverDestroyed {
      NeverDestroyed() : condition() {}
      ~NeverDestroyed() {}  // NOLINT(modernize-use-equals-default): a union's would be deleted
      std::condition_variable condition;
    } changed;
    // The batch that the thread has been given. The size is 0 once it is written.
    const char* pending = nullptr;
    std::atomic<size_t> pending_size{0};
    bool is_stopping = false;
  };

  void flush(uint64_t time);
  void hand_batch_to_thread();
  bool start_thread();
  void stop_thread();

  const std::shared_ptr<SharedState> shared_;
  const bool may_buffer_;
  char* batch_ = shared_->buffers[0].data();  // the buffer that events are going into
  std::atomic<size_t> batch_size_{0};         // counts complete events only, since a signal handler reads it
  uint64_t last_flush_time_ = 0;
  bool has_thread_ = false;
};

}  // namespace shim::trace
