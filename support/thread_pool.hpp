// The library's worker threads, and the in-order job queues that they serve.
//
// A JobQueue behaves like a CUDA stream: its steps run one after another, and the threads share out the pieces of the
// job at its front. A Marker behaves like an event: one queue passes it, and other queues or a caller can wait for it.
// A thread with nothing to do polls briefly before it blocks, since the next of a series of short jobs comes soon.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "support/os/process.hpp"
#include "support/poll_backoff.hpp"
#include "support/work_shares.hpp"

namespace shim {

// The size of a worker's stack, which holds a kernel's private variables. Only the pages that are touched take memory.
inline constexpr uint64_t kWorkerStackSize = uint64_t{64} << 20;

// Work made of independent pieces, such as the work-groups of a launch.
class Job {
 public:
  // A thread claims a multiple of `grain` pieces at a time.
  Job(uint64_t pieces, uint64_t grain) : pieces_(pieces), grain_(grain) {}
  virtual ~Job() = default;

  // Runs the pieces from `first` up to `end`. `worker` identifies the calling thread, and is below ThreadPool::count.
  virtual void run(size_t worker, uint64_t first, uint64_t end) const = 0;

 private:
  friend class ThreadPool;
  const uint64_t pieces_, grain_;
  size_t running_threads_ = 0;  // guarded by the pool's mutex
};

class ThreadPool {
 public:
  struct JobQueue;
  using JobQueues = std::list<std::shared_ptr<JobQueue>>;

  // A point in a queue. It is passed when all earlier steps of that queue have finished.
  struct Marker {
    std::atomic<bool> passed = false;              // written with the pool's mutex held, and polled without it
    std::chrono::steady_clock::time_point time{};  // when it was passed
    JobQueues waiting_queues;
    std::condition_variable was_passed;
  };

  // One entry of a queue: a job to run, a marker to pass, or a marker to wait for.
  struct Step {
    std::unique_ptr<Job> job{};
    std::shared_ptr<Marker> marker{};
    bool waits_for_marker = false;
    // Of a job: add() wakes all sleeping threads at once. Otherwise they wake each other, which in a virtual machine
    // takes 100 us a stage.
    bool is_urgent = false;
  };

  struct JobQueue {
    std::deque<Step> steps;            // the first is in progress
    std::optional<WorkShares> shares;  // of the job in progress
    // The node that links the queue into the ready list or a marker's list. It is kept here while the queue is in
    // neither, so that advancing a queue allocates nothing and cannot fail.
    JobQueues spare_node{nullptr};
  };

  // The pool is never destroyed, and a forked child gets its own. Threads start as they are needed.
  static ThreadPool& of_process();
  // Fails with invalid_argument unless the text is a valid value of GPUSHIM_THREADS.
  static uint64_t parse_thread_limit(std::string_view setting);

  // Appends a step to a queue. Fails with out_of_memory if no thread can be started.
  void add(const std::shared_ptr<JobQueue>& queue, Step step);
  bool is_idle(const JobQueue& queue);
  // Waits until the marker is passed. Returns false if the time ran out.
  bool wait(Marker& marker, uint64_t nanoseconds);

  // The maximum number of threads.
  const size_t count;
  // The most waits that block at once after a poll has failed. Only benchmarks change it.
  std::atomic<uint32_t> max_poll_pause{63};

 private:
  explicit ThreadPool(size_t count) : count(count) {}

  // These are called with mutex_ held.
  void require_a_thread();
  void wait_for_room(const JobQueue& queue, std::unique_lock<std::mutex>& lock);
  void advance(const std::shared_ptr<JobQueue>& queue);
  void pass(Marker& marker);
  void wake_or_start_thread();
  void sleep_until_woken(PollBackoff& backoff, std::unique_lock<std::mutex>& lock);
  void serve_ready_queue(size_t worker, std::unique_lock<std::mutex>& lock);

  [[noreturn]] void run_worker();

  std::mutex mutex_;
  PollBackoff callers_backoff_;  // each worker has its own
  std::condition_variable has_work_, has_room_;
  JobQueues ready_;             // the queues whose first job may have unclaimed pieces
  size_t started_threads_ = 0;  // these have been created
  size_t running_threads_ = 0;  // these have also reached run_worker()
  size_t sleeping_threads_ = 0;
  size_t polling_threads_ = 0;               // those of the sleeping threads that have not blocked yet
  std::atomic<size_t> pending_wakeups_ = 0;  // sent to sleeping threads, and not yet received
};

}  // namespace shim
