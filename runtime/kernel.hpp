// A kernel, and the path of a launch.
#pragma once

#include "runtime/launch/arguments.hpp"
#include "runtime/launch/checking.hpp"
#include "runtime/launch/work_group_sizer.hpp"
#include "runtime/program.hpp"
#include "runtime/queue.hpp"
#include "runtime/transfer/zero_copy_backoff.hpp"
#include "support/small_array.hpp"

namespace shim::runtime {

class Kernel final : public Object {
 public:
  static constexpr Kind kKind = Kind::kernel;
  Kernel(Device& device, std::shared_ptr<Module> module, backend::Kernel& native);

  // A null queue is the default one. False if the range is empty, so that nothing was queued.
  //
  // All of it is inlined into gpushim_launch. Apart from the backend's part, the usual launch takes no lock and makes
  // no heap allocation.
  [[gnu::always_inline]] bool launch(Queue* queue, const Range& range, std::span<const Argument> arguments) const {
    device().require_usable();
    Queue& chosen = device().queue_or_default(queue, "kernel");
    Timeline& timeline = *chosen.timeline;
    const bool is_captured = chosen.is_capturing();

    // Check the arguments and the sizes.
    SmallArray<backend::Argument> checked(arguments.size());
    checker.check(arguments, range.shared_bytes, checked.data(), is_captured);
    backend::LaunchConfig config;
    const bool has_work = sizer_.configure(range, config);
    if (!has_work) return false;

    // Hand the launch to the backend.
    if (is_captured) [[unlikely]] {
      capture(timeline.queue(), config, checked.span(), arguments);
      return true;
    }
    if (trace::maybe_on.load(std::memory_order_relaxed)) [[unlikely]] {
      device().run([&] { launch_traced(timeline.queue(), &timeline.track, config, checked.span(), arguments); });
    } else {
      device().run([&] { native.launch(timeline.queue(), config, checked.span()); });
    }

    // Record what it uses, so that a release keeps those alive until it has finished.
    stamp(timeline.bit, timeline.stamp(), arguments);

    if (needs_finish_) [[unlikely]] {
      finish_launch(chosen, timeline.stamp(), arguments);
    }
    return true;
  }

  // Launches on a stream of the application's, which is not used once this returns. It is in launch/stream_launch.cpp.
  void launch_on_stream(uint64_t handle, const Range& range, std::span<const Argument> arguments) const;

  uint64_t resident_groups(const Range& range) const { return sizer_.resident_groups(range); }

  const std::shared_ptr<Module> module;
  backend::Kernel& native;
  const Signature& signature;
  const ArgumentChecker checker;
  const backend::Properties properties;
  mutable ZeroCopyBackoff zero_copy_backoff;  // for its packed calls

 private:
  [[gnu::always_inline]] void stamp(uint64_t queue_bit, Epoch epoch, std::span<const Argument> arguments) const {
    module->stamp(queue_bit, epoch);
    for (const Argument& argument : arguments) {
      if (Allocation* allocation = argument.allocation()) allocation->stamp(queue_bit, epoch);
    }
  }

  // The launch is timed on `track`, unless that is null.
  [[gnu::cold, gnu::noinline]] void launch_traced(backend::Queue& queue, Track* track,
                                                  const backend::LaunchConfig& config,
                                                  std::span<backend::Argument> checked,
                                                  std::span<const Argument> arguments) const;
  // What few launches need once they are queued: the stamps on their images, and GPUSHIM_CHECK's examination.
  [[gnu::noinline]] void finish_launch(Queue& queue, Epoch epoch, std::span<const Argument> arguments) const;
  // Launches on a queue that the application is capturing.
  [[gnu::cold, gnu::noinline]] void capture(backend::Queue& queue, const backend::LaunchConfig& config,
                                            std::span<backend::Argument> checked,
                                            std::span<const Argument> arguments) const;

  const bool needs_finish_;  // it may take an image, or GPUSHIM_CHECK is on
  const WorkGroupSizer sizer_;
};

}  // namespace shim::runtime
