// The command's names for the kinds of image, and for a kernel's access to one.
#pragma once

#include <gpushim.h>

#include <string>

namespace gpushim::cli {

struct ImageKind {
  const char* name;
  const char* axes;  // slowest first
  size_t axis_count;
};

inline ImageKind image_kind_of(const gpushim_parameter& parameter) {
  switch (parameter.image_kind) {
    case GPUSHIM_IMAGE_1D: return {"1d", "width", 1};
    case GPUSHIM_IMAGE_1D_BUFFER: return {"1d_buffer", "width", 1};
    case GPUSHIM_IMAGE_1D_ARRAY: return {"1d_array", "layers, width", 2};
    case GPUSHIM_IMAGE_2D: return {"2d", "height, width", 2};
    case GPUSHIM_IMAGE_2D_ARRAY: return {"2d_array", "layers, height, width", 3};
    default: return {"3d", "depth, height, width", 3};
  }
}

inline std::string image_access_of(const gpushim_parameter& parameter) {
  if (parameter.image_access == GPUSHIM_READ) return "read_only";
  return parameter.image_access == GPUSHIM_WRITE ? "write_only" : "read_write";
}

}  // namespace gpushim::cli
