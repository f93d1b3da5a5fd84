// What a kernel's signature says about a parameter that is an image.
#pragma once

#include <cstdint>
#include <string_view>

namespace shim {

// The values are those of GPUSHIM_IMAGE_1D and the rest. Bundles store them.
enum class ImageKind : uint32_t { none, image_1d, image_1d_buffer, image_1d_array, image_2d, image_2d_array, image_3d };

// The values are those of GPUSHIM_READ and GPUSHIM_WRITE. Bundles store them.
enum class ImageAccess : uint32_t { none = 0, read_only = 1, write_only = 2, read_write = 3 };

// Which functions go with an image's format: read_imagef and read_imageh, read_imagei, or read_imageui. The same holds
// for write_image. Each value is a bit of ImageParameter::pixel_types, and builtins/images/descriptor.cl repeats them.
enum class PixelType : uint32_t { real = 1, signed_integer = 2, unsigned_integer = 4 };

struct ImageParameter {
  bool takes(PixelType type) const { return pixel_types == 0 || (pixel_types & uint32_t(type)) != 0; }
  bool is_array() const { return kind == ImageKind::image_1d_array || kind == ImageKind::image_2d_array; }

  ImageKind kind = ImageKind::none;  // none unless the parameter is an image
  ImageAccess access = ImageAccess::none;
  uint32_t pixel_types = 0;  // how the kernel may read or write it; 0 if it does neither, or that is not known
};

// OpenCL C's name, such as "image2d_t".
const char* name_of(ImageKind kind);
// The kind with that name, or none.
ImageKind image_kind_named(std::string_view name);
// OpenCL C's keyword, such as "read_only".
const char* name_of(ImageAccess access);

}  // namespace shim
