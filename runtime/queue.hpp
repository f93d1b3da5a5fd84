// Queues and events.
#pragma once

#include <atomic>
#include <initializer_list>

#include "runtime/stopwatch.hpp"

namespace shim::runtime {

class Buffer;

class Event final : public Object {
 public:
  static constexpr Kind kKind = Kind::event;
  Event(Device& device, std::unique_ptr<backend::Event> native) : Object(kKind, &device), native(std::move(native)) {}

  bool wait(uint64_t nanoseconds);
  double seconds_since(Event& start);

  const std::unique_ptr<backend::Event> native;
};

class Queue final : public Object {
 public:
  static constexpr Kind kKind = Kind::queue;
  static Ref<Queue> create(Device& device);
  static Ref<Queue> wrap(Device& device, uint64_t handle);
  Queue(Device& device, std::unique_ptr<backend::Queue> native);
  ~Queue() override;

  // Queues `work(backend::Queue&)`, and notes that it uses these resources.
  template <class Work>
  void submit(const Label& label, std::initializer_list<Resource*> used, const Work& work) {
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

  // Runs `work(backend::Queue&)`, which has finished when it returns, after all earlier work. That is waited for first,
  // since a driver's blocking copy would spin meanwhile.
  template <class Work>
  void perform(const Label& label, const Work& work) {
    wait(backend::kForever);
    enqueue_on(device(), *timeline, label, work);
  }

  // False if the time ran out.
  bool wait(uint64_t nanoseconds);
  Ref<Event> record();
  void after(Event& event);

  // Scratch memory that only this queue's work uses, for a vendor's library. The first call allocates `size` bytes,
  // which are released with the queue.
  Buffer& workspace(uint64_t size);

  const std::shared_ptr<Timeline> timeline;

 private:
  std::atomic<Buffer*> workspace_{nullptr};
};

}  // namespace shim::runtime
