#include "runtime/queue.hpp"

#include "support/interrupts.hpp"

namespace shim::runtime {
namespace {

// Runs `wait`, which is false if its time runs out, and then tidies up after the work that has finished.
template <class Wait>
bool wait_and_collect(Device& device, uint64_t nanoseconds, const Wait& wait) {
  // A wait with a time limit must not flush pending writes or free memory on a busy device, since both can block.
  const bool may_block = nanoseconds == backend::kForever;
  const bool has_finished = may_block ? device.run(wait) : device.run_without_flush(wait);
  if (!has_finished) return false;
  if (trace::enabled()) collect_times(0);
  device.lifetimes.collect(may_block ? LifetimeTracker::Sweep::all : LifetimeTracker::Sweep::all_if_idle);
  return true;
}

// Drivers have no wait with a time limit, so such a wait polls even under GPUSHIM_TRANSFER=direct.
bool uses_drivers_wait(const Device& device, uint64_t nanoseconds) {
  return device.thresholds.is_direct && nanoseconds == backend::kForever;
}

}  // namespace

bool Event::wait(uint64_t nanoseconds) {
  return wait_and_collect(device(), nanoseconds, [&] {
    if (!uses_drivers_wait(device(), nanoseconds)) return native->wait(nanoseconds);
    native->synchronize();
    return true;
  });
}

double Event::seconds_since(Event& start) {
  if (&start.device() != &device()) {
    fail(Status::invalid_argument, "the events are on two devices, {} and {}, which share no clock",
         start.device().title(), device().title());
  }
  start.wait(backend::kForever);
  wait(backend::kForever);
  return device().run([&] { return native->seconds_since(*start.native); });
}

Ref<Queue> Queue::create(Device& device) {
  return Ref<Queue>::make(device, device.run([&] { return device.native.new_queue(true); }));
}

Ref<Queue> Queue::wrap(Device& device, uint64_t handle) {
  auto queue = Ref<Queue>::make(device, device.run([&] { return device.native.wrap_queue(handle); }));
  queue->timeline->mark_external();  // its owner queues work on it too
  return queue;
}

Queue::Queue(Device& device, std::unique_ptr<backend::Queue> native)
    : Object(kKind, &device), timeline(device.lifetimes.add_queue(std::move(native))) {}

bool Queue::wait(uint64_t nanoseconds) {
  return wait_and_collect(device(), nanoseconds, [&] {
    if (!uses_drivers_wait(device(), nanoseconds)) return timeline->wait(nanoseconds);
    timeline->synchronize();
    return true;
  });
}

Resource* Queue::attachment(const void* owner) {
  const std::lock_guard lock(attachments_mutex_);
  const auto known = attachments_.find(owner);
  return known == attachments_.end() ? nullptr : known->second.get();
}

Resource& Queue::attach(const void* owner, std::shared_ptr<Resource> resource) {
  const std::lock_guard lock(attachments_mutex_);
  std::shared_ptr<Resource>& kept = attachments_[owner];
  if (kept == nullptr) kept = std::move(resource);
  return *kept;
}

Ref<Event> Queue::record() {
  return device().run([&] {
    const std::lock_guard lock(timeline->track.mutex);
    ++events_recorded_;
    return Ref<Event>::make(device(), timeline->record(), Event::Position{timeline->track.number, events_recorded_});
  });
}

void Queue::capture(std::span<Resource* const> used, const std::function<void(backend::Queue&)>& work) {
  device().run([&] {
    device().lifetimes.share_with_capture(timeline->queue(), used);
    work(timeline->queue());
  });
}

void Queue::after(Event& event) {
  device().run([&] { timeline->refuse_if_capturing("a wait for an event"); });
  if (&event.device() != &device()) {
    // No driver can make a queue wait for another device's event, so this thread waits.
    interrupts::wait([&](uint64_t limit) { return event.wait(limit); });
  } else {
    submit({}, {}, [&](backend::Queue& queue) { queue.after(*event.native); });
  }
}

}  // namespace shim::runtime
