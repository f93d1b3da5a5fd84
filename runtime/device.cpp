#include "runtime/device.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/completions.hpp"
#include "runtime/exit_delay.hpp"
#include "runtime/queue.hpp"

namespace shim::runtime {

namespace {

std::atomic<bool> exiting{false};
std::atomic<bool> has_delayed_exit{false};
std::atomic<Device*> newest_device{nullptr};

// Only the main thread can register to run before any static is destroyed. This does so as the library is loaded,
// because all later calls may come from other threads.
[[gnu::constructor]] void prepare_exit_of_main_thread() { before_exit(Device::prepare_exit); }

DeviceFacts facts_of(const backend::DeviceInfo& info) {
  const bool is_cpu = info.type == backend::DeviceType::cpu;
  return {is_cpu, !is_cpu && !info.unified_memory, info.can_access_host_memory};
}

}  // namespace

std::string id_of(const backend::Descriptor& descriptor, uint64_t index) {
  return descriptor.has_one_device && index == 0 ? descriptor.name : format("{}:{}", descriptor.name, index);
}

void Object::release() noexcept {
  const bool was_last = references_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  if (!was_last || kind == Kind::device) return;
  // In a forked child the driver's threads are gone, and at exit its statics may be. Even a release could then hang or
  // crash, so the object is left as it is.
  if (device_ != nullptr && (device_->inherited() || exiting)) return;
  delete this;
}

Device::Device(std::unique_ptr<backend::Device> native, const backend::Descriptor& descriptor, size_t index,
               const TransferThresholds& thresholds, ForkMark opened)
    : Object(kKind, this),
      native(*native.release()),
      info(this->native.info),
      descriptor(descriptor),
      id(id_of(descriptor, index)),
      thresholds(thresholds),
      facts(facts_of(info)),
      opened_(opened) {
  // Exit handlers run last to first. The driver is loaded by now, so this one runs before the driver's.
  std::atexit([] {
    exiting = true;
    completions::stop();
  });
  previous_device_ = newest_device;
  while (!newest_device.compare_exchange_weak(previous_device_, this)) continue;
}

void Device::wait_for_work_at_exit() {
  if (!info.compiles_lazily) return;
  waits_at_exit_ = true;
  // For an exit on another thread than the main one. It runs before the destructors of the statics made so far.
  [[maybe_unused]] static const int registered = std::atexit(prepare_exit);
  before_exit(prepare_exit);
}

void Device::prepare_exit() {
  constexpr uint64_t kMaxWait = 5'000'000'000;
  if (newest_device == nullptr) return;
  completions::stop();
  const bool has_waited = has_delayed_exit.exchange(true);  // this function may run twice
  if (!has_waited) ExitDelay::wait(kMaxWait);
  for (Device* device = newest_device; device != nullptr; device = device->previous_device_) {
    const bool must_wait = device->waits_at_exit_.exchange(false);
    if (must_wait && !device->inherited()) device->lifetimes.wait_for_all_queues(kMaxWait);
  }
}

void Device::trim() noexcept {
  pending_writes.trim();
  lifetimes.collect_all_finished();
  pool.trim();
  pipeline.trim();
  staging.trim();
}

std::string Device::title() const { return format("{} ({})", id, info.name); }

void Device::fail_as_unusable() const {
  if (!inherited()) throw Error(*cause_of_loss_);
  fail(Status::forked,
       "{} was opened before this process was forked, and its driver does not work in a child: start a new process "
       "in place of the fork, or fork before the first use of gpushim",
       title());
}

void Device::rethrow_with_name(const Error& error, uint64_t bytes_wanted) {
  if (error.status == Status::device_lost) {
    const std::lock_guard lock(mutex_);
    if (!cause_of_loss_) {
      cause_of_loss_.emplace(
          Status::device_lost,
          format("{} is lost: {}. A kernel has most likely gone outside its memory; only a new process "
                 "can use the device again",
                 title(), error.what()),
          error.driver_code);
      lost_ = true;
    }
    throw Error(*cause_of_loss_);
  }
  if (error.status == Status::out_of_memory) {
    throw Error(error.status,
                format("{} is out of memory{}: {}; release some buffers", title(),
                       bytes_wanted != 0 ? " for " + describe_bytes(bytes_wanted) : "", error.what()),
                error.driver_code);
  }
  throw Error(error.status, format("{}: {}", title(), error.what()), error.driver_code);
}

void Device::flush_pending_writes() {
  require_usable();
  try {
    pending_writes.flush();
  } catch (const Error& error) {
    rethrow_with_name(error, 0);
  }
}

void Device::free_memory_after(int failed_attempt, uint64_t bytes_wanted) {
  if (failed_attempt > 1) collection_trigger.collect(*this, bytes_wanted);
  lifetimes.drain();
  trim_all();
}

// Memory that one device holds may be what another lacks: two devices may be one card, or both use the host's memory.
void Device::trim_all() noexcept {
  for (Device* device = newest_device; device != nullptr; device = device->previous_device_) {
    if (!device->inherited() && !exiting) device->trim();
  }
}

Queue& Device::make_default_queue() {
  Ref<Queue> made = Queue::create(*this);
  trace::kept("queue", made->timeline->queue().handle);
  Queue* existing = nullptr;
  const bool is_first = default_queue_.compare_exchange_strong(existing, made.get());
  return is_first ? *made.detach() : *existing;  // another thread may have made one meanwhile
}

Queue& Device::require_own_queue(Queue& queue, const char* operand) const {
  if (&queue.device() != this) {
    fail(Status::invalid_argument, "the queue is on {}, but the {} is on {}: use a queue of that device",
         queue.device().title(), operand, title());
  }
  return queue;
}

}  // namespace shim::runtime
