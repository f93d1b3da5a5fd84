#include "runtime/transfer/host_arguments.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/transfer/host_copier.hpp"
#include "runtime/transfer/transfers.hpp"

namespace shim::runtime {
namespace {

// That of OpenCL C's widest vector.
constexpr uint64_t kWidestAlignment = 128;
// Memory that a garbage collector may move is copied in pieces of this size, so that it is never held for long.
constexpr uint64_t kMovablePieceSize = 8 << 20;

// Keeps the application's garbage collector from moving an object, for as long as this lives.
class HeldObject {
 public:
  HeldObject(const CallObject& object, size_t index, bool written = false) : object_(object), written_(written) {
    memory = static_cast<std::byte*>(object.is_movable() ? object.acquire(object.user) : object.memory);
    if (memory == nullptr) fail(Status::invalid_argument, "`acquire` gave NULL for the packed call's object {}", index);
  }
  HeldObject(const HeldObject&) = delete;
  HeldObject& operator=(const HeldObject&) = delete;
  ~HeldObject() {
    if (object_.is_movable()) object_.release(object_.user, memory, written_);
  }

  std::byte* memory;

 private:
  const CallObject& object_;
  const bool written_;
};

// All the objects are held at once, so that their addresses can be compared. If a collector moves them later, it moves
// two that overlap together. `first_argument` gives each its index, for a message.
void sort_by_address(std::span<HostArgument*> arguments, const HostArgument* first_argument) {
  SmallArray<std::optional<HeldObject>> held(arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index) {
    HostArgument& argument = *arguments[index];
    const HeldObject& object = held[index].emplace(argument.object, size_t(&argument - first_argument));
    argument.host_address = uintptr_t(object.memory);
  }
  std::sort(arguments.begin(), arguments.end(),
            [](const HostArgument* a, const HostArgument* b) { return a->host_address < b->host_address; });
}

// It is a double because the range is not checked yet, and its product may overflow.
double item_count(const Range& range) {
  double items = 1;
  for (size_t axis = 0; axis < std::min<size_t>(range.dimensions, 3); ++axis)
    items *= double(range.global[axis]) * double(range.grid() ? range.local[axis] : 1);
  return items;
}

bool needs_route(const HostArgument& argument) { return argument.object.buffer == nullptr && argument.object.size > 0; }

bool uses_staging_buffer(std::optional<Route> route) { return route == Route::zero_copy || route == Route::staged; }

bool has_blocking_copies(const HostArgument& argument) {
  return argument.route == Route::driver || argument.route == Route::pinned_copy;
}

}  // namespace

HostArgumentStager::HostArgumentStager(const PackedCall& call, Queue& queue, std::span<HostArgument> arguments)
    : call_(call), queue_(queue), device_(queue.device()), arguments_(arguments) {}

HostArgumentStager::~HostArgumentStager() {
  if (!may_have_queued_work_) return;
  try {
    queue_.wait(backend::kForever);
  } catch (const std::exception&) {
    // The device has stopped, and the first failure is the one to report.
  }
}

void HostArgumentStager::prepare() {
  is_zero_copy_ = should_use_zero_copy();

  const size_t object_count = call_.objects.size();
  SmallArray<HostArgument*> storage(object_count);
  size_t count = 0;
  for (HostArgument& argument : arguments_.first(object_count)) {
    if (needs_route(argument)) storage[count++] = &argument;
  }
  const std::span<HostArgument*> sorted = storage.span().first(count);
  if (count > 1) sort_by_address(sorted, arguments_.data());

  size_t first = 0;
  while (first < count) {
    // The group grows while the next object starts inside it.
    const uintptr_t start = sorted[first]->host_address;
    uint64_t size = sorted[first]->object.size;
    size_t end = first + 1;
    while (end < count && sorted[end]->host_address - start < size) {
      size = std::max(size, sorted[end]->host_address - start + sorted[end]->object.size);
      ++end;
    }
    place({sorted.subspan(first, end - first), size});
    first = end;
  }

  // The result is in memory of the call's own, so it overlaps nothing.
  if (arguments_.size() > object_count) {
    HostArgument* const result = &arguments_.back();
    place({{&result, 1}, result->object.size});
  }
}

bool HostArgumentStager::should_use_zero_copy() const {
  uint64_t bytes = 0;
  for (const HostArgument& argument : arguments_) bytes += needs_route(argument) ? argument.object.size : 0;
  if (!may_use_zero_copy(device_.thresholds, device_.facts, bytes, item_count(call_.range))) return false;
  return device_.facts.is_cpu || call_.kernel.zero_copy_backoff.should_try();
}

void HostArgumentStager::place(Group group) {
  // A group starts at a well-aligned address, if that aligns all its members. Otherwise each keeps the alignment that
  // it has on the host.
  const uintptr_t start = group.members.front()->host_address;
  const bool can_align_all = std::all_of(group.members.begin(), group.members.end(), [&](const HostArgument* member) {
    return (member->host_address - start) % kWidestAlignment == 0;
  });
  group.padding = can_align_all ? 0 : start % kWidestAlignment;

  const ObjectFacts facts = facts_of(group);
  const Route route = choose_route(group, facts);
  if (route == Route::in_place) {
    place_in_own_memory(group);
  } else if (route == Route::zero_copy) {
    give_views(group, route, staging_->allocation, reserve_staging(group));
  } else {
    if (route == Route::staged) reserve_staging(group);
    place_in_device_memory(group, route, facts);
  }
  trace_route("object", *group.members.front()->route, group.size);
}

ObjectFacts HostArgumentStager::facts_of(const Group& group) const {
  const CallObject& first = group.members.front()->object;
  return {
      .size = group.size,
      .may_use_in_place = std::all_of(group.members.begin(), group.members.end(),
                                      [](const HostArgument* member) { return member->may_use_in_place; }),
      .is_read_and_written = first.read && first.written,
      .may_pin = group.members.size() == 1 && !first.is_movable(),
      // GPUSHIM_CHECK needs each object in a buffer of its own, with guards.
      .fits_staging_buffer = group.padding + group.size <= kStagingBufferSize - staging_used_ && !is_checking(),
      .call_is_zero_copy = is_zero_copy_,
  };
}

// The facts assume that a staging buffer can be had, and that the object can be pinned. Only a route that needs one of
// these finds out. If it is not so, the route is chosen again.
Route HostArgumentStager::choose_route(const Group& group, ObjectFacts facts) {
  if (should_pipeline(group.members.front()->object, facts)) return Route::driver;
  const Route route = object_route(device_.thresholds, device_.facts, facts);
  if (uses_staging_buffer(route)) {
    facts.fits_staging_buffer = try_borrow_staging_buffer();
  } else if (route == Route::pinned_copy) {
    facts.may_pin = try_pin_for_copies(*group.members.front());
  }
  return object_route(device_.thresholds, device_.facts, facts);
}

bool HostArgumentStager::should_pipeline(const CallObject& object, const ObjectFacts& facts) {
  if (!prefers_pipeline(device_.thresholds, device_.facts, facts)) return false;
  if (max_helper_threads() < device_.thresholds.min_helpers_for_object) return false;
  const uint64_t bytes_to_copy = object.size * (facts.is_read_and_written ? 2 : 1);
  return device_.run(
      [&] { return !is_pinned(device_, object.memory, object.size) && device_.pipeline.try_prepare(bytes_to_copy); });
}

bool HostArgumentStager::try_borrow_staging_buffer() {
  if (!staging_) device_.run([&] { staging_.emplace(device_.staging); });
  return staging_->data != nullptr;
}

bool HostArgumentStager::try_pin_for_copies(HostArgument& argument) try {
  const CallObject& object = argument.object;
  if (device_.run_without_flush([&] { return is_pinned(device_, object.memory, object.size); })) return false;
  auto pin = std::make_shared<Allocation>();
  pin->memory = device_.native.pin(object.memory, object.size);
  argument.pin = std::move(pin);
  return true;
} catch (const Error&) {
  return false;  // if the device is at fault, the copy will say so
}

// Returns where the group starts in the staging buffer.
uint64_t HostArgumentStager::reserve_staging(const Group& group) {
  const uint64_t offset = staging_used_ + group.padding;
  staging_used_ = round_up(offset + group.size, kWidestAlignment);
  const uintptr_t start = group.members.front()->host_address;
  for (HostArgument* member : group.members) {
    member->staged_copy = staging_->data + offset + (member->host_address - start);
  }
  return offset;
}

void HostArgumentStager::place_in_device_memory(const Group& group, Route route, const ObjectFacts& facts) try {
  const Ref<Buffer> buffer = Buffer::create(device_, group.padding + group.size, false);
  give_views(group, route, buffer->allocation, buffer->offset + group.padding);
} catch (const Error& error) {
  if (error.status != Status::out_of_memory || !may_spill_to_host(device_.thresholds, device_.facts, facts)) throw;
  try {
    place_in_own_memory(group);
  } catch (const Error&) {
    throw Error(error);  // the device's lack of memory is the cause to report
  }
}

void HostArgumentStager::place_in_own_memory(const Group& group) {
  const HostArgument& first = *group.members.front();
  std::shared_ptr<Allocation> pin = first.pin;
  if (!pin) {
    pin = std::make_shared<Allocation>();
    pin->memory = device_.run([&] { return device_.native.pin(first.object.memory, group.size); }, group.size);
  }
  give_views(group, Route::in_place, pin, 0);
}

// `offset` is where the group starts in `memory`.
void HostArgumentStager::give_views(const Group& group, Route route, const std::shared_ptr<Allocation>& memory,
                                    uint64_t offset) {
  const uintptr_t start = group.members.front()->host_address;
  for (HostArgument* member : group.members) {
    member->route = route;
    member->view.emplace(device_, memory, offset + (member->host_address - start), member->object.size);
  }
}

void HostArgumentStager::copy_in() {
  queue_.wait(backend::kForever);  // an object may be pinned memory that earlier work writes
  may_have_queued_work_ = true;
  if (is_zero_copy_) started_at_ = trace::now();
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const HostArgument& argument = arguments_[index];
    if (!argument.object.read) continue;
    if (uses_staging_buffer(argument.route)) {
      std::memcpy(argument.staged_copy, HeldObject(argument.object, index).memory, argument.object.size);
    } else if (has_blocking_copies(argument)) {
      copy_blocking(index, true);
    }
  }
  // These come last, because a blocking copy would wait for them.
  for (const HostArgument& argument : arguments_) {
    if (!argument.object.read || argument.route != Route::staged) continue;
    queue_.submit({"write", argument.object.size}, {argument.view->allocation.get()}, [&](backend::Queue& queue) {
      queue.write(argument.view->address_at(0), argument.staged_copy, argument.object.size, /*wait=*/false);
    });
  }
}

void HostArgumentStager::copy_out(bool ran) {
  if (ran) enqueue_reads();
  queue_.wait(backend::kForever);
  may_have_queued_work_ = false;
  if (is_zero_copy_) call_.kernel.zero_copy_backoff.report(device_.thresholds, started_at_, trace::now());
  if (!ran) return;

  for (size_t index = 0; index < arguments_.size(); ++index) {
    const HostArgument& argument = arguments_[index];
    if (!argument.object.written) continue;
    if (uses_staging_buffer(argument.route)) {
      std::memcpy(HeldObject(argument.object, index, true).memory, argument.staged_copy, argument.object.size);
    } else if (has_blocking_copies(argument)) {
      copy_blocking(index, false);
    }
  }
}

// The reads that can be queued behind the kernel, so that one wait serves the whole call.
void HostArgumentStager::enqueue_reads() {
  for (const HostArgument& argument : arguments_) {
    // OpenCL may cache memory that it uses in place. Only a read into that same memory makes sure of the changes.
    const bool needs_sync = argument.route == Route::in_place && !device_.info.has_addresses;
    if (!argument.object.written || (argument.route != Route::staged && !needs_sync)) continue;
    void* to = needs_sync ? argument.object.memory : argument.staged_copy;
    queue_.submit({"read", argument.object.size}, {argument.view->allocation.get()}, [&](backend::Queue& queue) {
      queue.read(to, argument.view->address_at(0), argument.object.size, /*wait=*/false);
    });
  }
}

void HostArgumentStager::copy_blocking(size_t index, bool to_device) {
  const CallObject& object = arguments_[index].object;
  const Buffer& view = *arguments_[index].view;
  if (!object.is_movable()) {
    transfer_blocking(queue_, {to_device, view.address_at(0), static_cast<std::byte*>(object.memory), object.size});
    return;
  }
  // A transfer may wait for a kernel that another thread has queued. To hold the object meanwhile would stall the
  // application's garbage collector, so it goes through a bounce buffer.
  const std::unique_ptr<std::byte[]> bounce(new std::byte[std::min(object.size, kMovablePieceSize)]);
  for (uint64_t done = 0; done < object.size; done += kMovablePieceSize) {
    const uint64_t size = std::min(kMovablePieceSize, object.size - done);
    if (to_device) std::memcpy(bounce.get(), HeldObject(object, index).memory + done, size);
    transfer_blocking(queue_, {to_device, view.address_at(done), bounce.get(), size});
    if (!to_device) std::memcpy(HeldObject(object, index, true).memory + done, bounce.get(), size);
  }
}

}  // namespace shim::runtime
