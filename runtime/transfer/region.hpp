// The geometry of rectangular copies: the checks of their bounds, pitches and overlap, and their division into parts.
#pragma once

#include <functional>

#include "runtime/image.hpp"

namespace shim::runtime {

// One end as the caller gives it: see gpushim_copy_end. Exactly one of the first three is set.
struct CopyEnd {
  const Image* image = nullptr;
  const Buffer* buffer = nullptr;
  const void* memory = nullptr;
  Size3 origin{};
  uint64_t row_pitch = 0, slice_pitch = 0;
};

// One end after the checks. An image whose pixels are in a buffer has become that buffer.
struct RegionSide {
  // With no padding, for a region of that size in bytes, rows and slices. For host memory, `buffer` is null.
  static RegionSide packed(const Buffer* buffer, uint64_t offset, const Size3& size) {
    return {nullptr, buffer, offset, size[0], size[0] * size[1], {}};
  }

  // The side that starts that many rows and slices further on.
  RegionSide moved_by(uint64_t rows, uint64_t slices) const;
  bool is_packed(const Size3& size) const;
  // The host can address it: it is host memory, or a pinned buffer.
  bool is_on_host() const { return image == nullptr && (buffer == nullptr || buffer->pinned()); }
  // These two are null for the caller's host memory.
  Device* device() const;
  Allocation* allocation() const;
  backend::RegionEnd for_backend() const;

  const Image* image;  // a native one, or null
  const Buffer* buffer;
  uint64_t offset;  // of the region's first byte in the buffer, or its address in host memory
  uint64_t row_pitch, slice_pitch;
  Size3 origin;  // in a native image
};

struct RegionCopy {
  bool is_empty() const { return size[0] == 0 || size[1] == 0 || size[2] == 0; }
  uint64_t bytes() const { return size[0] * size[1] * size[2]; }
  // The same copy with the fewest axes, and with the pitches of its unused axes as a driver wants them.
  RegionCopy simplified() const;

  RegionSide to, from;
  Size3 size;           // the bytes of a row, the rows of a slice, and the slices
  uint64_t pixel_size;  // 1 if neither end is an image
};

// `size` is as for gpushim_copy_region(). Fails with invalid_argument.
RegionCopy check_region_copy(const CopyEnd& to, const CopyEnd& from, const Size3& size);

// For a region of an image. `size` counts pixels, and `what` starts the message. Fails with invalid_argument.
RegionSide side_in_image(const char* what, const Image& image, const Size3& origin, const Size3& size);

// A region that goes through a bounce buffer is cut into bands of whole slices, or else of whole rows.
class Bands {
 public:
  explicit Bands(const Size3& size);

  uint64_t largest_bytes() const { return largest_[0] * largest_[1] * largest_[2]; }
  // `visit` is given each band's first row and slice, and its size.
  void for_each(const std::function<void(uint64_t row, uint64_t slice, const Size3& size)>& visit) const;

 private:
  Size3 size_, largest_;
};

}  // namespace shim::runtime
