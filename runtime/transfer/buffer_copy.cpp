#include "runtime/transfer/buffer_copy.hpp"

#include <algorithm>

#include "runtime/transfer/transfers.hpp"
#include "support/interrupts.hpp"

namespace shim::runtime {
namespace {

// A copy that needs a bounce buffer on the way goes in pieces of this size.
constexpr uint64_t kMaxBounceSize = uint64_t{16} << 20;

// Drivers refuse or garble an overlapping copy. So it goes through a bounce buffer, starting from the end at which no
// byte is overwritten before it is read.
void copy_overlapping(Queue& queue, const BufferCopy& copy) {
  const uint64_t to_start = copy.to.offset + copy.to_offset, from_start = copy.from.offset + copy.from_offset;
  if (to_start == from_start) return;
  Device& device = queue.device();
  const auto bounce = Buffer::create(device, std::min({copy.size, kMaxBounceSize, device.info.max_allocation}), false);
  for (uint64_t done = 0; done < copy.size; done += bounce->size) {
    const uint64_t size = std::min(bounce->size, copy.size - done);
    const uint64_t offset = to_start > from_start ? copy.size - done - size : done;
    copy_buffer(&queue, {*bounce, 0, copy.from, copy.from_offset + offset, size});
    copy_buffer(&queue, {copy.to, copy.to_offset + offset, *bounce, 0, size});
  }
}

// No event orders the queues of two devices, so this waits for both buffers and then copies through the host.
void copy_between_devices(Queue* queue, const BufferCopy& copy) {
  const Buffer &to = copy.to, &from = copy.from;
  // The caller's queue may be of either device. The other device uses its default queue.
  Queue* reader = queue != nullptr && &queue->device() == &from.device() ? queue : nullptr;
  Queue& writer = to.device().queue_or_default(reader != nullptr ? nullptr : queue, "destination");
  if (copy.size == 0) return;
  wait_until_unused(from.device(), *from.allocation);
  wait_until_unused(to.device(), *to.allocation);
  // The reads and writes below would wait for their queues too, but could not be interrupted.
  if (queue != nullptr) wait_interruptibly(*queue);
  if (!from.pinned()) wait_interruptibly(from.device().queue_or_default(reader, "source"));
  if (from.pinned() || !to.pinned()) wait_interruptibly(writer);

  if (from.pinned()) {
    write(&writer, to, copy.to_offset, from.host(copy.from_offset), copy.size);
  } else if (to.pinned()) {
    read(reader, from, copy.from_offset, to.host(copy.to_offset), copy.size);
  } else {
    const std::unique_ptr<std::byte[]> bounce(new std::byte[std::min(copy.size, kMaxBounceSize)]);
    for (uint64_t done = 0; done < copy.size; done += kMaxBounceSize) {
      const uint64_t size = std::min(kMaxBounceSize, copy.size - done);
      read(reader, from, copy.from_offset + done, bounce.get(), size);
      write(&writer, to, copy.to_offset + done, bounce.get(), size);
    }
  }
}

}  // namespace

void wait_interruptibly(Queue& queue) {
  interrupts::wait([&](uint64_t limit) { return queue.wait(limit); });
}

void wait_until_unused(Device& device, const Allocation& allocation) {
  device.run([&] {
    device.lifetimes.wait_for(allocation);
    // Any kernel of a module may use its globals.
    if (allocation.module) device.lifetimes.wait_for(*allocation.module);
  });
}

void check_copy(const BufferCopy& copy) {
  copy.to.check_range("a copy's destination", copy.to_offset, copy.size);
  copy.from.check_range("a copy's source", copy.from_offset, copy.size);
}

bool is_single_driver_copy(const BufferCopy& copy) {
  const auto [low, high] = std::minmax({copy.to.offset + copy.to_offset, copy.from.offset + copy.from_offset});
  const bool overlaps = copy.to.allocation == copy.from.allocation && high - low < copy.size;
  return !overlaps && !(copy.to.pinned() && copy.from.pinned());
}

void enqueue_copy(backend::Queue& native, const BufferCopy& copy) {
  if (copy.from.pinned()) {
    native.write(copy.to.address_at(copy.to_offset), copy.from.host(copy.from_offset), copy.size, /*wait=*/false);
  } else if (copy.to.pinned()) {
    native.read(copy.to.host(copy.to_offset), copy.from.address_at(copy.from_offset), copy.size, /*wait=*/false);
  } else {
    native.copy(copy.to.address_at(copy.to_offset), copy.from.address_at(copy.from_offset), copy.size);
  }
}

void copy_buffer(Queue* queue, const BufferCopy& copy) {
  check_copy(copy);
  Device& device = copy.to.device();
  if (&device != &copy.from.device()) {
    copy_between_devices(queue, copy);
    device.flush_pending_writes();  // such a copy has finished on return
    return;
  }
  Queue& chosen = device.queue_or_default(queue, "buffer");
  if (copy.size == 0) return;
  if (is_single_driver_copy(copy)) {
    chosen.submit({"copy", copy.size}, {copy.to.allocation.get(), copy.from.allocation.get()},
                  [&](backend::Queue& native) { enqueue_copy(native, copy); });
  } else if (copy.to.pinned()) {
    write(&chosen, copy.to, copy.to_offset, copy.from.host(copy.from_offset), copy.size);  // both are host memory
  } else {
    copy_overlapping(chosen, copy);
  }
}

}  // namespace shim::runtime
