// Images of every kind, and a plain model of a rectangular copy.
#pragma once

#include <array>

#include "checks.hpp"
#include "device_under_test.hpp"

namespace conformance {

using Axes3 = std::array<uint64_t, 3>;

// Every driver that has images has these formats.
inline constexpr gpushim::ImageFormat kRgbaBytes{GPUSHIM_ORDER_RGBA, GPUSHIM_CHANNEL_U8};
inline constexpr gpushim::ImageFormat kRgbaUnorm{GPUSHIM_ORDER_RGBA, GPUSHIM_CHANNEL_UNORM8};
inline constexpr gpushim::ImageFormat kRgbaFloats{GPUSHIM_ORDER_RGBA, GPUSHIM_CHANNEL_F32};

struct ImageShape {
  uint32_t kind;
  Axes3 size;
};

inline constexpr std::array<ImageShape, 6> kImageShapes{{{GPUSHIM_IMAGE_1D, {7, 1, 1}},
                                                         {GPUSHIM_IMAGE_1D_BUFFER, {9, 1, 1}},
                                                         {GPUSHIM_IMAGE_1D_ARRAY, {6, 4, 1}},
                                                         {GPUSHIM_IMAGE_2D, {7, 6, 1}},
                                                         {GPUSHIM_IMAGE_2D_ARRAY, {5, 4, 3}},
                                                         {GPUSHIM_IMAGE_3D, {6, 7, 5}}}};

// Without images, the case is marked as skipped.
inline bool has_images() {
  const bool found = device().property<bool>("images");
  if (!found) harness::skip("this device has no images");
  return found;
}

inline gpushim::RegionSize region_size(const Axes3& size) { return {size[0], size[1], size[2]}; }

inline gpushim::Image image_of(const ImageShape& shape, gpushim::ImageFormat format = kRgbaBytes,
                               const gpushim::Device& where = device()) {
  if (shape.kind != GPUSHIM_IMAGE_1D_BUFFER) return where.image(shape.kind, format, region_size(shape.size));
  return where.image(where.allocate<uint8_t>(16 * shape.size[0]), format, shape.size[0]);
}

// Where a region lies among some bytes.
struct RegionLayout {
  uint64_t offset, row_pitch, slice_pitch;
};

inline RegionLayout layout_in_image(const Axes3& image, const Axes3& origin, uint64_t pixel_size = 4) {
  const uint64_t row = image[0] * pixel_size, slice = row * image[1];
  return {origin[0] * pixel_size + origin[1] * row + origin[2] * slice, row, slice};
}

// `size` is in bytes, rows and slices.
inline void copy_in_model(Bytes& to, const RegionLayout& at, const Bytes& from, const RegionLayout& source,
                          const Axes3& size) {
  for (uint64_t z = 0; z < size[2]; ++z) {
    for (uint64_t y = 0; y < size[1]; ++y) {
      const uint8_t* row = &from.at(source.offset + y * source.row_pitch + z * source.slice_pitch);
      std::copy_n(row, size[0], &to.at(at.offset + y * at.row_pitch + z * at.slice_pitch));
    }
  }
}

}  // namespace conformance
