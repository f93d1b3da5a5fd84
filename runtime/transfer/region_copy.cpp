#include "runtime/transfer/region_copy.hpp"

#include <cstring>

#include "runtime/transfer/buffer_copy.hpp"
#include "runtime/transfer/transfers.hpp"

namespace shim::runtime {
namespace {

backend::RegionCopy region_for_backend(const RegionCopy& copy) {
  return {copy.to.for_backend(), copy.from.for_backend(), copy.size, copy.pixel_size};
}

// With no padding on either side it is a plain write, read or copy, and those have faster routes than a driver's.
void copy_packed_region(Queue* queue, const RegionCopy& copy) {
  const RegionSide &to = copy.to, &from = copy.from;
  if (from.buffer == nullptr) {
    write(queue, *to.buffer, to.offset, reinterpret_cast<const void*>(from.offset), copy.bytes());
  } else if (to.buffer == nullptr) {
    read(queue, *from.buffer, from.offset, reinterpret_cast<void*>(to.offset), copy.bytes());
  } else {
    copy_buffer(queue, {*to.buffer, to.offset, *from.buffer, from.offset, copy.bytes()});
  }
}

void copy_rows_on_host(Queue& queue, const RegionCopy& copy) {
  const backend::RegionCopy rows = region_for_backend(copy);
  queue.run_blocking({"copy", copy.bytes()}, [&](backend::Queue&) {
    rows.for_rows(0, rows.row_count(), [&](uint64_t to, uint64_t from) {
      std::memmove(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), rows.size[0]);
    });
  });
}

// The bounce is `buffer`, or if that is null the host memory at `offset`. It holds the largest band.
void copy_through_bounce(Queue* reader, Queue* writer, const RegionCopy& copy, const Buffer* buffer, uint64_t offset) {
  Bands(copy.size).for_each([&](uint64_t row, uint64_t slice, const Size3& size) {
    const RegionSide bounce = RegionSide::packed(buffer, offset, size);
    copy_region(reader, {bounce, copy.from.moved_by(row, slice), size, copy.pixel_size});
    copy_region(writer, {copy.to.moved_by(row, slice), bounce, size, copy.pixel_size});
  });
}

void copy_region_between_devices(Queue* queue, const RegionCopy& copy) {
  Device &to = *copy.to.device(), &from = *copy.from.device();
  // The caller's queue may be of either device. The other device uses its default queue.
  const bool is_readers = queue != nullptr && &queue->device() == &from;
  Queue& reader = from.queue_or_default(is_readers ? queue : nullptr, "source");
  Queue& writer = to.queue_or_default(is_readers ? nullptr : queue, "destination");
  if (copy.is_empty()) return;
  wait_until_unused(from, *copy.from.allocation());
  wait_until_unused(to, *copy.to.allocation());
  wait_interruptibly(reader);
  wait_interruptibly(writer);
  const std::unique_ptr<std::byte[]> bounce(new std::byte[Bands(copy.size).largest_bytes()]);
  copy_through_bounce(&reader, &writer, copy, nullptr, reinterpret_cast<uint64_t>(bounce.get()));
  to.flush_pending_writes();  // such a copy has finished on return
}

// OpenCL copies between an image and a buffer only if that has no padding.
bool suits_native_image(const RegionSide& other, const RegionCopy& copy) {
  if (other.image != nullptr || other.is_on_host()) return true;
  return other.is_packed(copy.size) && (other.buffer->offset + other.offset) % copy.pixel_size == 0;
}

}  // namespace

bool is_driver_region_copy(const RegionCopy& copy) {
  const Image *to = copy.to.image, *from = copy.from.image;
  if (to != nullptr && from != nullptr) {
    // A 1-D array's layers count as rows here, and drivers do not agree on that.
    return (to->info.kind == ImageKind::image_1d_array) == (from->info.kind == ImageKind::image_1d_array);
  }
  if (to != nullptr || from != nullptr) return suits_native_image(to != nullptr ? copy.from : copy.to, copy);
  return !copy.to.is_on_host() || !copy.from.is_on_host();
}

void enqueue_region_copy(backend::Queue& native, const RegionCopy& copy, bool wait) {
  const RegionCopy simple = copy.simplified();
  const auto is_regular = [](const RegionSide& side) { return side.slice_pitch % side.row_pitch == 0; };
  if (is_regular(simple.to) && is_regular(simple.from)) return native.copy_region(region_for_backend(simple), wait);

  // Drivers count a slice's pitch in rows, so any other pitch takes a copy for each slice.
  for (uint64_t slice = 0; slice < copy.size[2]; ++slice) {
    const RegionCopy one{
        copy.to.moved_by(0, slice), copy.from.moved_by(0, slice), {copy.size[0], copy.size[1], 1}, copy.pixel_size};
    native.copy_region(region_for_backend(one.simplified()), wait);
  }
}

void copy_region(Queue* queue, const RegionCopy& copy) {
  const RegionSide &to = copy.to, &from = copy.from;
  if (!copy.is_empty() && to.is_packed(copy.size) && from.is_packed(copy.size)) return copy_packed_region(queue, copy);
  const bool has_callers_memory = to.device() == nullptr || from.device() == nullptr;
  if (!has_callers_memory && to.device() != from.device()) return copy_region_between_devices(queue, copy);

  Device& device = to.device() != nullptr ? *to.device() : *from.device();
  Queue& chosen = device.queue_or_default(queue, "copy");
  if (copy.is_empty()) return;
  if (to.is_on_host() && from.is_on_host()) {
    copy_rows_on_host(chosen, copy);
  } else if (has_callers_memory) {
    chosen.run_blocking({to.device() != nullptr ? "write" : "read", copy.bytes()}, [&](backend::Queue& native) {
      enqueue_region_copy(device.thresholds.is_direct ? native : native.for_blocking_copies(), copy, /*wait=*/true);
    });
  } else if (is_driver_region_copy(copy)) {
    chosen.submit({"copy", copy.bytes()}, {to.allocation(), from.allocation()},
                  [&](backend::Queue& native) { enqueue_region_copy(native, copy); });
  } else {
    const Ref<Buffer> bounce = Buffer::create(device, Bands(copy.size).largest_bytes(), /*pinned=*/false);
    copy_through_bounce(&chosen, &chosen, copy, bounce.get(), 0);
  }
}

}  // namespace shim::runtime
