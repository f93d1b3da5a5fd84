// Queues and events.
#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>

#include "runtime/device_timer.hpp"

namespace shim::runtime {

class Event final : public Object {
 public:
  static constexpr Kind kKind = Kind::event;
  // Events of one queue complete in the order of their positions.
  struct Position {
    bool operator<(const Position& other) const {
      return std::tie(queue, number) < std::tie(other.queue, other.number);
    }

    uint64_t queue, number;
  };

  Event(Device& device, std::unique_ptr<backend::Event> native, Position position)
      : Object(kKind, &device), native(std::move(native)), position(position) {}

  // False if the time ran out.
  bool wait(uint64_t nanoseconds);
  double seconds_since(Event& start);

  const std::unique_ptr<backend::Event> native;
  const Position position;
};

class Queue final : public Object {
 public:
  static constexpr Kind kKind = Kind::queue;
  static Ref<Queue> create(Device& device);
  static Ref<Queue> wrap(Device& device, uint64_t handle);
  Queue(Device& device, std::unique_ptr<backend::Queue> native);
  ~Queue() override { device().lifetimes.remove_queue(*timeline); }

  // Calls `work(backend::Queue&)`, which queues asynchronous work, and records that the work uses these resources.
  template <class Work>
  void submit(const WorkLabel& label, std::initializer_list<Resource*> used, const Work& work) {
    if (is_capturing()) [[unlikely]] {
      capture({used.begin(), used.end()}, work);
      return;
    }
    const auto stamp = [&] {
      const Epoch epoch = timeline->stamp();
      for (Resource* resource : used) resource->stamp(timeline->bit, epoch);
    };
    try {
      enqueue_on(device(), *timeline, label, work);
    } catch (...) {
      stamp();  // a part of it may be queued
      throw;
    }
    stamp();
  }

  // Waits for all earlier work, and then calls `work(backend::Queue&)`, which blocks until it is done. Without the
  // first wait, a driver's blocking copy would spin for as long as the earlier work takes.
  template <class Work>
  void run_blocking(const WorkLabel& label, const Work& work) {
    wait(backend::kForever);
    enqueue_on(device(), *timeline, label, work);
  }

  // Whether the application is capturing it into a graph.
  bool is_capturing() const {
    return timeline->is_external() && device().run([&] { return timeline->is_capturing(); });
  }

  // False if the time ran out.
  bool wait(uint64_t nanoseconds);
  Ref<Event> record();
  // Makes later work on this queue wait for the event.
  void after(Event& event);

  // What `owner` keeps for this queue alone, such as a vendor library's handle, or null. It is released with the queue.
  Resource* attachment(const void* owner);
  // Returns the owner's attachment. If two threads attach at once, both get the first one's, and the other is released.
  Resource& attach(const void* owner, std::shared_ptr<Resource> resource);

  const std::shared_ptr<Timeline> timeline;

 private:
  void capture(std::span<Resource* const> used, const std::function<void(backend::Queue&)>& work);

  uint64_t events_recorded_ = 0;  // guarded by its track's mutex
  std::mutex attachments_mutex_;
  std::map<const void*, std::shared_ptr<Resource>> attachments_;
};

}  // namespace shim::runtime
