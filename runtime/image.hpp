// Images and samplers. backends/images.hpp explains native and linear images.
#pragma once

#include "runtime/buffer.hpp"

namespace shim::runtime {

class Image final : public Object {
 public:
  static constexpr Kind kKind = Kind::image;

  // `info` is as the caller gave it: its pixel size is ignored, and its access and the axes that its kind lacks may be
  // 0. `buffer` holds the pixels of an image1d_buffer_t, and is null for any other kind.
  static Ref<Image> create(Device& device, backend::ImageInfo info, const Buffer* buffer);

  Image(Device& device, const backend::ImageInfo& info, Ref<Buffer> pixels, std::shared_ptr<Allocation> native)
      : Object(kKind, &device), info(info), pixels(std::move(pixels)), native(std::move(native)) {}

  // Such as "image2d_t of 640 x 480 RGBA UNORM8".
  std::string describe() const;

  // Fails unless the region, in pixels, lies within the image. `what` starts the message.
  void check_region(const char* what, const Size3& origin, const Size3& size) const;

  // What a kernel is given.
  const backend::Argument& argument() const { return static_cast<const backend::Image&>(*native->memory).argument; }

  // Calls `visit(Allocation&)` for all that a launch with this image uses.
  template <class Visit>
  void for_each_allocation(const Visit& visit) const {
    visit(*native);
    if (pixels.get() != nullptr) visit(*pixels->allocation);
  }

  const backend::ImageInfo info;
  const Ref<Buffer> pixels;  // null for a native image, unless it is an image1d_buffer_t
  // Its memory is the backend::Image, which lives until the launches that use it have finished.
  const std::shared_ptr<Allocation> native;
};

class Sampler final : public Object {
 public:
  static constexpr Kind kKind = Kind::sampler;

  // `addressing` and `filter` are the C API's numbers.
  Sampler(Device& device, bool normalized, uint32_t addressing, uint32_t filter);

  // Such as "sampler_t of normalised, repeat, linear".
  std::string describe() const;

  uint64_t handle = 0;  // what a kernel is given. It lives as long as the device
  const bool is_normalized;

 private:
  const uint32_t addressing_, filter_;
};

}  // namespace shim::runtime
