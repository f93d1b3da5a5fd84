#include "runtime/graph/graph.hpp"

#include <algorithm>

namespace shim::runtime {

// GPUSHIM_CHECK examines each launch, which it cannot do inside a native graph.
Graph::Graph(Device& device)
    : Object(kKind, &device),
      native_(device.run([&] { return is_checking() ? nullptr : device.native.new_graph(); })) {}

uint32_t Graph::set(uint32_t index, const std::shared_ptr<const Step>& step) {
  return replace_step(index, nullptr, step).value_or(index);
}

void Graph::set_argument(uint32_t index, uint32_t position, const Argument& argument) {
  device().require_usable();
  // If another thread changes the step meanwhile, this starts again, so that neither change is lost.
  bool done = false;
  while (!done) {
    std::shared_ptr<const Step> before;
    {
      const std::lock_guard lock(mutex_);
      check_index(index);
      before = steps_[index];
    }
    const auto* launch = dynamic_cast<const LaunchStep*>(before.get());
    if (launch == nullptr) {
      fail(Status::invalid_argument, "step {} is a copy or a fill, and only a launch has arguments: replace the step",
           index);
    }
    done = replace_step(index, launch, launch->with_argument(position, argument)).has_value();
  }
}

void Graph::replay(Queue* queue) {
  device().require_usable();
  Queue& chosen = device().queue_or_default(queue, "graph");
  // CUDA cannot capture the launch of a graph, but it can capture each step.
  if (may_use_native_ && !chosen.is_capturing() && try_launch_native(*chosen.timeline)) return;
  std::shared_ptr<const Steps> steps;
  {
    const std::lock_guard lock(mutex_);
    if (!snapshot_) snapshot_ = std::make_shared<const Steps>(steps_);
    steps = snapshot_;
  }
  for (const auto& step : *steps) step->run(chosen);
}

std::optional<uint32_t> Graph::replace_step(uint32_t index, const Step* expected, std::shared_ptr<const Step> step) {
  device().run([&] {
    if (native_ && step->is_asynchronous) native_->rehearse([&](backend::Queue& recorder) { step->record(recorder); });
  });

  // These are declared before the lock, so that the old step is destroyed after it.
  std::shared_ptr<const Step> before;
  std::shared_ptr<const Steps> snapshot;
  const std::lock_guard lock(mutex_);
  if (index != kAppend) {
    check_index(index);
    if (expected != nullptr && steps_[index].get() != expected) return std::nullopt;
    before = std::exchange(steps_[index], step);
  } else if (steps_.size() < kMaxSteps) {
    index = uint32_t(steps_.size());
    steps_.push_back(step);
    ++size_;
  } else {
    fail(Status::limit_exceeded, "a graph has at most {} steps, and this would make {}: use a second graph", kMaxSteps,
         steps_.size() + 1);
  }
  snapshot = std::move(snapshot_);

  if (!before || before->resources != step->resources) resources_.clear();
  if (!step->is_asynchronous) ++blocking_steps_;
  if (before && !before->is_asynchronous) --blocking_steps_;
  may_use_native_ = native_ && blocking_steps_ == 0;
  if (!is_built_) return index;

  // The native graph must change now, while the old step's module and memory still exist.
  const bool was_updated = before && try_update_native(index, *before);
  if (!was_updated) {
    native_->clear();
    is_built_ = false;
  }
  return index;
}

bool Graph::try_launch_native(Timeline& timeline) {
  if (!is_built_) {  // build first, so that a trace does not count that as the device's time
    const std::lock_guard lock(mutex_);
    if (!try_build_native()) return false;
  }
  bool was_launched = false;
  enqueue_on(device(), timeline, {"graph"}, [&](backend::Queue& queue) {
    // Held until the stamps are on, since a change could release what the replay uses.
    const std::lock_guard lock(mutex_);
    if (!try_build_native()) return;
    if (resources_.empty()) {
      std::vector<Resource*> all;
      for (const auto& step : steps_) all.insert(all.end(), step->resources.begin(), step->resources.end());
      std::sort(all.begin(), all.end(), std::less());
      resources_.assign(all.begin(), std::unique(all.begin(), all.end()));
    }
    native_->launch(queue);
    const Epoch epoch = timeline.stamp();
    for (Resource* resource : resources_) resource->stamp(timeline.bit, epoch);
    was_launched = true;
  });
  return was_launched;
}

void Graph::check_index(uint32_t index) const {
  if (index >= steps_.size()) {
    fail(Status::invalid_argument, "the graph has {} steps, so there is no step {}", steps_.size(), index);
  }
}

// A failure is not reported. The steps may work one by one, and if they do not, their own errors are clearer.
bool Graph::try_build_native() try {
  if (is_built_ || !may_use_native_) return is_built_;
  native_->build(steps_.size(), [&](size_t index, backend::Queue& recorder) { steps_[index]->record(recorder); });
  is_built_ = true;
  return true;
} catch (const std::exception&) {
  native_->clear();
  may_use_native_ = false;
  return false;
}

// Only a launch of the same kernel can be changed in place.
bool Graph::try_update_native(uint32_t index, const Step& before) try {
  const Step& step = *steps_[index];
  if (step.kernel_to_launch == nullptr || step.kernel_to_launch != before.kernel_to_launch) return false;
  native_->update(index, [&](backend::Queue& recorder) { step.record(recorder); });
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace shim::runtime
