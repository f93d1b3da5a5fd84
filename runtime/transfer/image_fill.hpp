// Fills a region of an image with one colour.
#pragma once

#include "runtime/image_format.hpp"
#include "runtime/queue.hpp"
#include "runtime/transfer/region.hpp"

namespace shim::runtime {

// It is checked when it is made, and does not keep the image alive.
class ImageFill {
 public:
  // `size` counts pixels. Fails with invalid_argument.
  ImageFill(const Image& image, const Size3& origin, const Size3& size, const Color& color);

  // A null queue is the default one.
  void run(Queue* queue) const;

  // Whether the backend can do it by itself, with no bounce buffer.
  bool is_driver_fill() const { return to_.image == nullptr; }
  // For such a fill.
  void enqueue(backend::Queue& native) const;

 private:
  uint64_t bytes() const { return size_[0] * size_[1] * size_[2]; }
  void fill_native_image(Queue& queue) const;

  RegionSide to_;
  std::vector<std::byte> pixel_;
  Size3 size_;  // the bytes of a row, the rows of a slice, and the slices
};

}  // namespace shim::runtime
