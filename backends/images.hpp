// How an image and a rectangular copy are described to a backend.
//
// An image is of one of two sorts. A native image is the driver's own, and its layout is hidden. A linear image is
// ordinary device memory with no padding, which a cross-compiled kernel reads through a descriptor.
#pragma once

#include "kernels/signature.hpp"

namespace shim::backend {

class Memory;

struct ImageFormat {
  bool operator==(const ImageFormat&) const = default;

  uint32_t order;         // a cl_channel_order
  uint32_t channel_type;  // a cl_channel_type
};

struct ImageInfo {
  uint64_t bytes() const { return size[0] * size[1] * size[2] * pixel_size; }

  ImageKind kind;
  ImageFormat format;
  Size3 size;  // in pixels. An array's layers are the axis after its last, and an axis that the kind lacks is 1
  ImageAccess access;
  uint64_t pixel_size;
};

// One end of a rectangular copy.
struct RegionEnd {
  bool is_native_image() const { return native_image != ImageKind::none; }

  const Memory* memory;  // null for host memory
  uint64_t offset;       // of the region's first byte. For host memory it is the address
  // Rows do not overlap, and slice_pitch is a multiple of row_pitch that holds all the rows.
  uint64_t row_pitch, slice_pitch;
  // A native image has a kind and an origin in pixels, in place of the offset and the pitches.
  ImageKind native_image;
  Size3 origin;
};

// At least one end is on the device, and the two do not overlap. Where one is a native image and the other is device
// memory, that has no padding, and starts at a multiple of the pixel size. Of two native images, both or neither are
// 1-D arrays.
struct RegionCopy {
  // Calls `visit(to_offset, from_offset)` for each row from `first` up to `end`, counting through the slices.
  template <class Visit>
  void for_rows(uint64_t first, uint64_t end, const Visit& visit) const {
    for (uint64_t index = first; index < end; ++index) {
      const uint64_t row = index % size[1], slice = index / size[1];
      visit(to.offset + row * to.row_pitch + slice * to.slice_pitch,
            from.offset + row * from.row_pitch + slice * from.slice_pitch);
    }
  }
  uint64_t row_count() const { return size[1] * size[2]; }

  RegionEnd to, from;
  Size3 size;           // the bytes of a row, the rows of a slice, and the slices
  uint64_t pixel_size;  // 1 if neither end is an image
};

}  // namespace shim::backend
