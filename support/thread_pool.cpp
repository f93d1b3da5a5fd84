// Schedules the steps of job queues on the worker threads.
#include "support/thread_pool.hpp"

#include <algorithm>
#include <cfenv>
#include <utility>

#include "support/error.hpp"
#include "support/interrupts.hpp"
#include "support/once.hpp"
#include "support/os/machine.hpp"
#include "support/settings.hpp"

namespace shim {
namespace {

// A caller that gets this many steps ahead of the workers waits, so that its queue cannot fill the memory.
constexpr size_t kMaxQueuedSteps = 1 << 14;

// This is about what it takes, on a virtual machine, to wake a worker and then its caller.
constexpr std::chrono::microseconds kPollTime{50};
// No running thread holds the mutex for longer, even while it wakes another.
constexpr std::chrono::microseconds kLockTime{10};

// Appends a queue to a list, in the queue's own node.
void link_queue(ThreadPool::JobQueues& list, const std::shared_ptr<ThreadPool::JobQueue>& queue) {
  queue->spare_node.front() = queue;
  list.splice(list.end(), queue->spare_node);
}

// Removes a queue from a list, and gives the node back to the queue.
std::shared_ptr<ThreadPool::JobQueue> unlink_queue(ThreadPool::JobQueues& list, ThreadPool::JobQueues::iterator node) {
  auto queue = std::move(*node);
  queue->spare_node.splice(queue->spare_node.end(), list, node);
  return queue;
}

// Takes the lock, and returns whether that was within `limit` and after `is_ready()`. Until then it polls, and only
// tries the lock, since lock() blocks as soon as another thread holds it. It does not yield, since on a busy machine
// that gives up the core for milliseconds.
template <class IsReady>
bool lock_by_polling(std::unique_lock<std::mutex>& lock, std::chrono::microseconds limit, const IsReady& is_ready) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  do {
    if (!is_ready()) continue;
    const bool has_lock = lock.try_lock();
    if (has_lock) return true;
  } while (std::chrono::steady_clock::now() < deadline);
  lock.lock();
  return false;
}

// Polls for at most kPollTime until `is_over()`, without the lock. It holds the lock again when it returns.
template <class IsOver>
void poll_briefly(std::unique_lock<std::mutex>& lock, PollBackoff& backoff, uint32_t max_pause, const IsOver& is_over) {
  if (is_over()) return;
  const bool polls = backoff.should_poll();
  if (!polls) return;
  lock.unlock();
  backoff.report(lock_by_polling(lock, kPollTime, is_over), max_pause);
}

}  // namespace

uint64_t ThreadPool::parse_thread_limit(std::string_view setting) {
  const uint64_t count = trim(setting).empty() ? UINT64_MAX : parse_unsigned(trim(setting)).value_or(0);
  if (count == 0)
    fail(Status::invalid_argument, "GPUSHIM_THREADS is {}, and must be a whole number from 1 up",
         string_literal(setting));
  return count;
}

ThreadPool& ThreadPool::of_process() {
  static constinit PerProcess<ThreadPool> pool;
  return pool.get([](const ThreadPool* /*inherited*/) {
    return ThreadPool(std::min(machine::usable_cores(), settings::freeze(Setting::threads, parse_thread_limit)));
  });
}

void ThreadPool::add(const std::shared_ptr<JobQueue>& queue, Step step) {
  std::unique_lock lock(mutex_);
  if (step.job) {
    if (!queue->shares) queue->shares.emplace(count);
    require_a_thread();
    wait_for_room(*queue, lock);
  }
  const bool is_urgent = step.is_urgent;
  queue->steps.push_back(std::move(step));
  if (queue->steps.size() > 1) return;  // whoever finishes the earlier step will advance the queue
  advance(queue);
  // A thread that is still starting will find the work by itself.
  if (ready_.empty() || running_threads_ != started_threads_) return;
  // Each thread that is woken costs the caller about 2 us, so a large pool is still woken in stages.
  constexpr size_t kMaxWokenAtOnce = 16;
  if (is_urgent && sleeping_threads_ > pending_wakeups_ && sleeping_threads_ <= kMaxWokenAtOnce) {
    pending_wakeups_ = sleeping_threads_;
    lock.unlock();
    has_work_.notify_all();
  } else {
    wake_or_start_thread();
  }
}

bool ThreadPool::is_idle(const JobQueue& queue) {
  const std::lock_guard lock(mutex_);
  return queue.steps.empty();
}

bool ThreadPool::wait(Marker& marker, uint64_t nanoseconds) {
  constexpr uint64_t kMaxWaitNanoseconds = uint64_t{1} << 61;  // 73 years; a longer wait could overflow the clock
  const auto is_passed = [&] { return marker.passed.load(); };
  std::unique_lock lock(mutex_);
  if (nanoseconds == 0) return is_passed();
  poll_briefly(lock, callers_backoff_, max_poll_pause, is_passed);
  return marker.was_passed.wait_for(lock, std::chrono::nanoseconds(std::min(nanoseconds, kMaxWaitNanoseconds)),
                                    is_passed);
}

void ThreadPool::require_a_thread() {
  if (started_threads_ > 0) return;
  wake_or_start_thread();
  if (started_threads_ == 0)
    fail(Status::out_of_memory, "the system refused a thread with a stack of {}", describe_bytes(kWorkerStackSize));
}

void ThreadPool::wait_for_room(const JobQueue& queue, std::unique_lock<std::mutex>& lock) {
  while (queue.steps.size() >= kMaxQueuedSteps) {
    const auto outcome = has_room_.wait_for(lock, std::chrono::nanoseconds(interrupts::kIntervalNanoseconds));
    if (outcome == std::cv_status::no_timeout) continue;
    // The application's check may call gpushim, so it runs without the lock.
    lock.unlock();
    interrupts::check();
    lock.lock();
  }
}

// Processes a queue's steps until it is empty, or its first step is a job or a wait for a marker not yet passed.
void ThreadPool::advance(const std::shared_ptr<JobQueue>& queue) {
  while (!queue->steps.empty()) {
    if (queue->steps.size() == kMaxQueuedSteps / 2) has_room_.notify_all();
    const Step& step = queue->steps.front();
    if (step.job) {
      queue->shares->divide(step.job->pieces_, step.job->grain_);
      link_queue(ready_, queue);
      return;
    }
    if (step.waits_for_marker && !step.marker->passed) {
      link_queue(step.marker->waiting_queues, queue);
      return;
    }
    if (!step.waits_for_marker) pass(*step.marker);
    queue->steps.pop_front();
  }
}

// Releases the callers and the queues that wait for the marker.
void ThreadPool::pass(Marker& marker) {
  marker.passed = true;
  marker.time = std::chrono::steady_clock::now();
  marker.was_passed.notify_all();
  JobQueues& waiting = marker.waiting_queues;
  while (!waiting.empty()) advance(unlink_queue(waiting, waiting.begin()));
}

void ThreadPool::wake_or_start_thread() {
  if (sleeping_threads_ > pending_wakeups_) {
    ++pending_wakeups_;
    if (pending_wakeups_ > polling_threads_) has_work_.notify_one();  // a polling thread needs no signal
  } else if (started_threads_ < count) {
    const auto body = [](void* pool) -> void* { static_cast<ThreadPool*>(pool)->run_worker(); };
    // If the system refuses another thread, the existing ones do the work.
    if (machine::start_thread(body, this, kWorkerStackSize)) ++started_threads_;
  }
}

void ThreadPool::sleep_until_woken(PollBackoff& backoff, std::unique_lock<std::mutex>& lock) {
  ++sleeping_threads_;
  const auto is_woken = [&] { return pending_wakeups_ > 0; };
  ++polling_threads_;
  poll_briefly(lock, backoff, max_poll_pause, is_woken);
  --polling_threads_;
  has_work_.wait(lock, is_woken);
  --sleeping_threads_;
  --pending_wakeups_;
}

// Works on the job of the first ready queue until all of its pieces are claimed.
void ThreadPool::serve_ready_queue(size_t worker, std::unique_lock<std::mutex>& lock) {
  const std::shared_ptr<JobQueue> queue = ready_.front();
  ready_.splice(ready_.end(), ready_, ready_.begin());  // round robin: the next thread serves another queue
  Job& job = *queue->steps.front().job;
  WorkShares& shares = *queue->shares;
  WorkShares::Claim claim{worker};
  bool has_claim = shares.claim_next(claim);
  if (shares.is_all_claimed()) unlink_queue(ready_, std::prev(ready_.end()));
  // Each thread wakes two more, so that a large job soon has every core and a small job wakes few threads.
  for (int woken = 0; woken < 2 && !ready_.empty(); ++woken) wake_or_start_thread();
  if (!has_claim) return;

  ++job.running_threads_;
  lock.unlock();
  for (; has_claim; has_claim = shares.claim_next(claim)) job.run(worker, claim.first, claim.end);
  // The threads finish together. If one blocked here, the queue would stand still until it had been woken.
  lock_by_polling(lock, kLockTime, [] { return true; });
  --job.running_threads_;
  if (job.running_threads_ > 0) return;

  // This thread is the last to leave the job, so it moves the queue on.
  const bool is_still_listed = queue->spare_node.empty();
  if (is_still_listed) unlink_queue(ready_, std::find(ready_.begin(), ready_.end(), queue));
  queue->steps.pop_front();
  advance(queue);
}

void ThreadPool::run_worker() {
  std::fesetenv(FE_DFL_ENV);  // a new thread inherits the application's rounding mode and floating-point traps
  std::unique_lock lock(mutex_);
  const size_t worker = running_threads_++;
  PollBackoff backoff;
  while (true) {
    if (ready_.empty()) {
      sleep_until_woken(backoff, lock);
    } else {
      serve_ready_queue(worker, lock);
    }
  }
}

}  // namespace shim
