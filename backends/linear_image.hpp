// Linear images, for the backends that run cross-compiled kernels. kernels/cross/image_arguments.hpp has the layout.
#pragma once

#include "backends/backend.hpp"

namespace shim::backend {

// Says that the device has images, and sets their limits. Call it once `max_allocation` is set.
void describe_linear_images(DeviceInfo& info);

// How a kernel is given an image's descriptor.
enum class DescriptorPassing { by_value, by_address };

// Does the work of Device::new_image().
std::unique_ptr<Image> new_linear_image(const ImageInfo& info, DeviceAddress pixels, DescriptorPassing passing);

}  // namespace shim::backend
