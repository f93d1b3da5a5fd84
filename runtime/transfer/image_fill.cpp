#include "runtime/transfer/image_fill.hpp"

#include <algorithm>

#include "runtime/transfer/fill.hpp"
#include "runtime/transfer/region_copy.hpp"

namespace shim::runtime {

ImageFill::ImageFill(const Image& image, const Size3& origin, const Size3& size, const Color& color)
    : to_(side_in_image("a fill", image, origin, size)),
      pixel_(encode_pixel(image.info.format, color)),
      size_{size[0] * pixel_.size(), size[1], size[2]} {}

void ImageFill::run(Queue* queue) const {
  Queue& chosen = to_.device()->queue_or_default(queue, "image");
  if (bytes() == 0) return;
  if (!is_driver_fill()) return fill_native_image(chosen);
  chosen.submit({"fill", bytes()}, {to_.allocation()}, [&](backend::Queue& native) { enqueue(native); });
}

// It fills the first piece that has no gaps. Each copy then doubles the rows that are done, and then the slices.
void ImageFill::enqueue(backend::Queue& native) const {
  if (bytes() == 0) return;
  Size3 done = size_;
  if (!to_.is_packed(done)) done[2] = 1;
  if (!to_.is_packed(done)) done[1] = 1;
  enqueue_fill(native, *to_.buffer, to_.offset, done[0] * done[1] * done[2], pixel_);
  for (const size_t axis : {1, 2}) {
    while (done[axis] < size_[axis]) {
      Size3 part = done;
      part[axis] = std::min(done[axis], size_[axis] - done[axis]);
      const RegionSide next = axis == 1 ? to_.moved_by(done[1], 0) : to_.moved_by(0, done[2]);
      enqueue_region_copy(native, {next, to_, part, pixel_.size()});
      done[axis] += part[axis];
    }
  }
}

// clEnqueueFillImage would leave the rounding to the driver. A copy from a filled buffer stores the same bytes on every
// device.
void ImageFill::fill_native_image(Queue& queue) const {
  const Bands bands(size_);
  const Ref<Buffer> source = Buffer::create(queue.device(), bands.largest_bytes(), /*pinned=*/false);
  fill(&queue, *source, 0, source->size, pixel_);
  bands.for_each([&](uint64_t row, uint64_t slice, const Size3& size) {
    copy_region(&queue, {to_.moved_by(row, slice), RegionSide::packed(source.get(), 0, size), size, pixel_.size()});
  });
}

}  // namespace shim::runtime
