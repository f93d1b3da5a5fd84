#include "runtime/buffer.hpp"

#include "runtime/launch/checking.hpp"
#include "support/trace/trace.hpp"

namespace shim::runtime {
namespace {

void allocate_pooled(Device& device, uint64_t size, Allocation& allocation) {
  Pool::Block block = device.pool.take(size);
  if (!block.memory) {
    // Released memory whose work has finished since the last wait is not in the pool yet.
    // What is released and this block should fit in the pool together, or a loop would free and allocate each round.
    device.lifetimes.throttle(device.pool.limit() - size);
    device.lifetimes.collect(LifetimeTracker::Sweep::oldest);
    block = device.pool.take(size);
  }
  if (!block.memory) block = {device.native.allocate(size), size};
  allocation.memory = std::move(block.memory);
  allocation.pooled_size = block.size;
  allocation.pool = &device.pool;
}

void allocate_unpooled(Device& device, uint64_t size, Allocation& allocation) {
  device.lifetimes.collect(LifetimeTracker::Sweep::oldest);
  if (size == 0) return;
  allocation.memory = allocation.pinned ? device.native.allocate_pinned(size) : device.native.allocate(size);
}

}  // namespace

Allocation::~Allocation() {
  // A pending write stamps nothing, so the lifetime tracker has not waited for it.
  if (pending_writes != nullptr) pending_writes->wait();
  // Work that gpushim cannot see may still use external memory. A driver's free waits for that, and the pool would not.
  if (pool != nullptr && !is_external()) pool->put({std::move(memory), pooled_size});
  memory.reset();
  if (deleter != nullptr) deleter(deleter_argument);
}

void Allocation::count_in(collectors::Trigger& trigger, uint64_t size) {
  trigger.allocated(size);
  trigger_ = &trigger;
  counted_size_ = size;
}

void Allocation::on_release() noexcept {
  if (trigger_ != nullptr) trigger_->released(counted_size_);
}

void Allocation::trace_release() const {
  if (!memory || !(is_owned || pinned)) return;
  for (const char* what : {"buffer", "pinned buffer"}) trace::retired(what, memory->handle);
}

Ref<Buffer> Buffer::create(Device& device, uint64_t size, bool pinned) {
  if (size > device.info.max_allocation) {
    fail(Status::limit_exceeded, "a buffer of {} is above the largest that {} allows, {}", describe_bytes(size),
         device.title(), describe_bytes(device.info.max_allocation));
  }
  auto allocation = std::make_unique<Allocation>();
  allocation->pinned = pinned;
  allocation->is_owned = !pinned;
  const bool has_guards = is_checking() && !pinned && size > 0 && size + 2 * kGuardSize <= device.info.max_allocation;
  if (has_guards) size += 2 * kGuardSize;
  const bool is_pooled = !pinned && !has_guards && size > 0 && size <= device.pool.limit();

  const auto allocate = [&] {
    device.collection_trigger.collect_if_due(device, size);
    if (is_pooled) {
      allocate_pooled(device, size, *allocation);
    } else {
      allocate_unpooled(device, size, *allocation);
    }
  };
  device.run(allocate, size);
  allocation->count_in(device.collection_trigger, size);
  Ref<Buffer> buffer = from_allocation(device, std::move(allocation), size);
  return has_guards ? with_guards(*buffer) : std::move(buffer);
}

Ref<Buffer> Buffer::wrap(Device& device, uint64_t handle, uint64_t size, void (*deleter)(void*), void* user) {
  if (handle == 0 && size > 0) fail(Status::invalid_argument, "the handle of {} bytes to wrap is null", size);
  auto allocation = std::make_unique<Allocation>();
  device.run([&] {
    if (size > 0) allocation->memory = device.native.wrap_memory(handle, size);
  });
  Ref<Buffer> buffer = from_allocation(device, std::move(allocation), size);
  // The deleter must not be called if this function fails, so it is set last.
  buffer->allocation->deleter = deleter;
  buffer->allocation->deleter_argument = user;
  return buffer;
}

Ref<Buffer> Buffer::from_allocation(Device& device, std::unique_ptr<Allocation> allocation, uint64_t size) {
  return Ref<Buffer>::make(device, device.lifetimes.manage(std::move(allocation)), uint64_t{0}, size);
}

Ref<Buffer> Buffer::view(uint64_t start, uint64_t length) const {
  check_range("a view", start, length);
  return Ref<Buffer>::make(device(), allocation, offset + start, length);
}

void Buffer::check_range(const char* what, uint64_t start, uint64_t length) const {
  if (start > size || length > size - start) {
    fail(Status::invalid_argument, "{} of {} bytes at offset {} does not fit in a buffer of {} bytes on {}", what,
         length, start, size, device().id);
  }
}

}  // namespace shim::runtime
