// A launch on a stream of the application's, such as PyTorch's current one.
//
// Memory that the launch is given by address is the application's, which orders its own work on it. So the usual launch
// needs no event. If the launch also uses gpushim's memory, it takes its place in the order of the default queue, just
// as if it had been queued there: see memory/foreign_work.hpp.
#include <algorithm>

#include "runtime/kernel.hpp"
#include "support/interrupts.hpp"

namespace shim::runtime {
namespace {

bool has_buffers_or_images(std::span<const Argument> arguments) {
  return std::any_of(arguments.begin(), arguments.end(),
                     [](const Argument& one) { return one.allocation() != nullptr || one.type == Type::image; });
}

// Calls `visit(QueueFence)` for the unfinished work on the arguments' memory, on every queue but `except`.
template <class Visit>
void for_earlier_work(Device& device, std::span<const Argument> arguments, const Timeline* except, const Visit& visit) {
  for (const Argument& argument : arguments) {
    argument.for_each_allocation([&](const Allocation& allocation) {
      for (const auto& fence : device.lifetimes.fences_on_other_queues(allocation, except)) visit(fence);
    });
  }
}

// A capture cannot depend on work outside it, so the host waits for that.
void wait_for_earlier_work(Device& device, std::span<const Argument> arguments, const Module& module) {
  if (module.has_global_buffers) interrupts::wait([&](uint64_t limit) { return device.default_queue().wait(limit); });
  device.run([&] {
    for_earlier_work(device, arguments, nullptr, [](const LifetimeTracker::QueueFence& one) {
      interrupts::wait([&](uint64_t limit) { return one.timeline->wait(*one.fence, limit); });
    });
  });
}

}  // namespace

void Kernel::launch_on_stream(uint64_t handle, const Range& range, std::span<const Argument> arguments) const {
  Device& owner = device();
  const bool is_traced = trace::maybe_on.load(std::memory_order_relaxed);
  auto stream = owner.run([&] { return owner.native.borrow_stream(handle, is_traced); });
  const bool is_captured = owner.run([&] { return stream->is_capturing(); });

  SmallArray<backend::Argument> checked(arguments.size());
  checker.check(arguments, range.shared_bytes, checked.data(), is_captured);
  backend::LaunchConfig config;
  const bool has_work = sizer_.configure(range, config);
  if (!has_work) return;

  if (is_captured) {
    wait_for_earlier_work(owner, arguments, *module);
    capture(*stream, config, checked.span(), arguments);
    return;
  }

  const auto enqueue = [&] {
    if (!is_traced) return native.launch(*stream, config, checked.span());
    launch_traced(*stream, trace::needs().device_times ? &track_of_stream(owner, *stream) : nullptr, config,
                  checked.span(), arguments);
  };
  Queue& queue = owner.default_queue();
  Timeline& timeline = *queue.timeline;
  if (has_buffers_or_images(arguments) || module->has_global_buffers || (needs_finish_ && is_checking())) {
    const Epoch epoch = owner.run([&] {
      for_earlier_work(owner, arguments, &timeline,
                       [&](const LifetimeTracker::QueueFence& one) { stream->after(*one.fence->event); });
      return timeline.enqueue_on_stream(*stream, enqueue);
    });
    stamp(timeline.bit, epoch, arguments);
    if (needs_finish_) finish_launch(queue, epoch, arguments);
    return;
  }

  owner.run(enqueue);
  if (stream->follower != nullptr) {
    module->stamp(timeline.bit, timeline.stamp_default_stream(*stream->follower));
  } else if (!module->has_untracked_launches) {
    module->has_untracked_launches = true;
  }
}

}  // namespace shim::runtime
