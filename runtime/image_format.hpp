// The formats of pixels: which ones exist, their names and sizes, and how a colour is stored in each.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "backends/images.hpp"

namespace shim::runtime {

// The bytes of a pixel. Fails with invalid_argument unless the order and the channel type exist and go together.
uint64_t pixel_size_of(backend::ImageFormat format);

// The rest take a format that pixel_size_of() has accepted.

// Such as "RGBA UNORM8".
std::string describe_format(backend::ImageFormat format);

PixelType pixel_type_of(backend::ImageFormat format);

// Red, green, blue and alpha.
using Color = std::array<double, 4>;

// The pixel that write_image would store. Fails with invalid_argument if an integer channel cannot hold its number.
std::vector<std::byte> encode_pixel(backend::ImageFormat format, const Color& color);

}  // namespace shim::runtime
