#include "kernels/image_parameter.hpp"

namespace shim {

const char* name_of(ImageKind kind) {
  switch (kind) {
    case ImageKind::image_1d: return "image1d_t";
    case ImageKind::image_1d_buffer: return "image1d_buffer_t";
    case ImageKind::image_1d_array: return "image1d_array_t";
    case ImageKind::image_2d: return "image2d_t";
    case ImageKind::image_2d_array: return "image2d_array_t";
    case ImageKind::image_3d: return "image3d_t";
    case ImageKind::none: break;
  }
  return "no image";
}

ImageKind image_kind_named(std::string_view name) {
  for (const ImageKind kind : {ImageKind::image_1d, ImageKind::image_1d_buffer, ImageKind::image_1d_array,
                               ImageKind::image_2d, ImageKind::image_2d_array, ImageKind::image_3d}) {
    if (name == name_of(kind)) return kind;
  }
  return ImageKind::none;
}

const char* name_of(ImageAccess access) {
  switch (access) {
    case ImageAccess::read_only: return "read_only";
    case ImageAccess::write_only: return "write_only";
    case ImageAccess::read_write: return "read_write";
    case ImageAccess::none: break;
  }
  return "";
}

}  // namespace shim
