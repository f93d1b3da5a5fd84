#include "backends/linear_image.hpp"

#include <algorithm>

#include "kernels/cross/image_arguments.hpp"

namespace shim::backend {
namespace {

class LinearImage final : public Image {
 public:
  cross::ImageDescriptor descriptor{};
};

}  // namespace

void describe_linear_images(DeviceInfo& info) {
  info.images = true;
  info.max_image_2d_size = {cross::kMaxImageAxis, cross::kMaxImageAxis, 1};
  info.max_image_3d_size.fill(cross::kMaxImageAxis);
  info.max_image_layers = cross::kMaxImageAxis;
  info.max_image_buffer_width = std::min(cross::kMaxBufferImageWidth, info.max_allocation);
  info.max_image_pixels = cross::kMaxImagePixels;
}

std::unique_ptr<Image> new_linear_image(const ImageInfo& info, DeviceAddress pixels, DescriptorPassing passing) {
  auto image = std::make_unique<LinearImage>();
  image->handle = pixels.memory->handle + pixels.offset;
  cross::ImageDescriptor& descriptor = image->descriptor;
  descriptor.address = image->handle;
  std::copy(info.size.begin(), info.size.end(), descriptor.size);
  descriptor.format = info.format.order << 16 | info.format.channel_type;
  if (passing == DescriptorPassing::by_value) {
    image->argument = {Type::bytes, sizeof descriptor, 0, {&descriptor}};
  } else {
    image->argument = {Type::native, sizeof(void*), reinterpret_cast<uint64_t>(&descriptor), {}};
  }
  return image;
}

}  // namespace shim::backend
