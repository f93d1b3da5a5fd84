#include "runtime/transfer/region.hpp"

#include <algorithm>

#include "runtime/image_format.hpp"

namespace shim::runtime {
namespace {

// No memory is this large. Below it, the sums and products that follow a check cannot overflow.
constexpr uint64_t kMaxRegionEnd = uint64_t{1} << 62;

// a * b + c, or UINT64_MAX if that is too large.
uint64_t saturating_multiply_add(uint64_t a, uint64_t b, uint64_t c) {
  return b != 0 && a > (UINT64_MAX - c) / b ? UINT64_MAX : a * b + c;
}

// The distance to a byte of a row of a slice.
uint64_t distance_to(const RegionSide& side, const Size3& position) {
  const uint64_t in_slice = saturating_multiply_add(position[1], side.row_pitch, position[0]);
  return saturating_multiply_add(position[2], side.slice_pitch, in_slice);
}

// From the region's first byte to just past its last.
uint64_t extent_of(const RegionSide& side, const Size3& size) {
  if (size[0] == 0 || size[1] == 0 || size[2] == 0) return 0;
  return distance_to(side, {size[0], size[1] - 1, size[2] - 1});
}

// For a buffer or host memory. `size` is in bytes, rows and slices.
RegionSide side_in_memory(const char* what, const CopyEnd& end, const Size3& size) {
  RegionSide side{nullptr, end.buffer, 0, end.row_pitch != 0 ? end.row_pitch : size[0], end.slice_pitch, {}};
  if (side.slice_pitch == 0) side.slice_pitch = saturating_multiply_add(side.row_pitch, size[1], 0);
  if (size[1] > 1 && side.row_pitch < size[0]) {
    fail(Status::invalid_argument, "{} has a row pitch of {} bytes, and a row takes {}", what, side.row_pitch, size[0]);
  }
  const uint64_t slice_extent = extent_of(side, {size[0], size[1], 1});
  if (size[2] > 1 && side.slice_pitch < slice_extent) {
    fail(Status::invalid_argument, "{} has a slice pitch of {} bytes, and a slice takes {}", what, side.slice_pitch,
         slice_extent);
  }
  const uint64_t start = distance_to(side, end.origin), extent = extent_of(side, size);
  if (start >= kMaxRegionEnd || extent >= kMaxRegionEnd) {
    fail(Status::invalid_argument, "{} reaches past the end of any memory: check its origin, its pitches and the size",
         what);
  }
  if (end.buffer != nullptr) end.buffer->check_range(what, start, extent);
  side.offset = reinterpret_cast<uint64_t>(end.memory) + start;
  return side;
}

RegionSide side_of_end(const char* what, const CopyEnd& end, const Size3& size, uint64_t row_bytes) {
  if (end.image == nullptr) return side_in_memory(what, end, {row_bytes, size[1], size[2]});
  if (end.row_pitch != 0 || end.slice_pitch != 0) {
    fail(Status::invalid_argument, "{} is an image, so its pitches must be 0", what);
  }
  return side_in_image(what, *end.image, end.origin, size);
}

bool boxes_overlap(const RegionCopy& copy) {
  for (size_t axis = 0; axis < copy.size.size(); ++axis) {
    const auto [low, high] = std::minmax(copy.to.origin[axis], copy.from.origin[axis]);
    if (high - low >= copy.size[axis] / (axis == 0 ? copy.pixel_size : 1)) return false;
  }
  return true;
}

// The rows of each side lie in ascending order, so one pass over both finds any two that share a byte.
bool rows_overlap(const RegionCopy& copy) {
  const auto start_of = [&](const RegionSide& side, uint64_t row) {
    return side.buffer->offset + side.offset + distance_to(side, {0, row % copy.size[1], row / copy.size[1]});
  };
  const uint64_t count = copy.size[1] * copy.size[2];
  const uint64_t first_start = std::max(start_of(copy.to, 0), start_of(copy.from, 0));
  if (first_start >= std::min(start_of(copy.to, count - 1), start_of(copy.from, count - 1)) + copy.size[0])
    return false;
  uint64_t to_row = 0, from_row = 0;
  while (to_row < count && from_row < count) {
    const uint64_t to = start_of(copy.to, to_row), from = start_of(copy.from, from_row);
    if (std::max(to, from) - std::min(to, from) < copy.size[0]) return true;
    if (to < from) {
      ++to_row;
    } else {
      ++from_row;
    }
  }
  return false;
}

}  // namespace

RegionSide RegionSide::moved_by(uint64_t rows, uint64_t slices) const {
  RegionSide moved = *this;
  moved.offset += rows * row_pitch + slices * slice_pitch;
  moved.origin[1] += rows;
  moved.origin[2] += slices;
  return moved;
}

bool RegionSide::is_packed(const Size3& size) const {
  return image == nullptr && extent_of(*this, size) == size[0] * size[1] * size[2];
}

Device* RegionSide::device() const {
  if (image != nullptr) return &image->device();
  return buffer != nullptr ? &buffer->device() : nullptr;
}

Allocation* RegionSide::allocation() const {
  if (image != nullptr) return image->native.get();
  return buffer != nullptr ? buffer->allocation.get() : nullptr;
}

backend::RegionEnd RegionSide::for_backend() const {
  backend::RegionEnd end{nullptr, offset, row_pitch, slice_pitch, ImageKind::none, origin};
  if (image != nullptr) {
    end.memory = image->native->memory.get();
    end.native_image = image->info.kind;
  } else if (buffer != nullptr && buffer->pinned()) {
    end.offset = reinterpret_cast<uint64_t>(buffer->host(offset));
  } else if (buffer != nullptr) {
    end.memory = buffer->memory;
    end.offset += buffer->offset;
  }
  return end;
}

RegionCopy RegionCopy::simplified() const {
  RegionCopy copy = *this;
  const Size3 slice{size[0], size[1], 1};
  const bool has_native_image = to.image != nullptr || from.image != nullptr;
  if (to.is_packed(size) && from.is_packed(size)) {
    copy.size = {bytes(), 1, 1};
  } else if (!has_native_image && to.is_packed(slice) && from.is_packed(slice)) {
    copy.size = {size[0] * size[1], size[2], 1};  // each slice becomes a row
    copy.to.row_pitch = to.slice_pitch;
    copy.from.row_pitch = from.slice_pitch;
  }
  for (RegionSide* side : {&copy.to, &copy.from}) {
    if (copy.size[1] == 1) side->row_pitch = copy.size[2] == 1 ? copy.size[0] : side->slice_pitch;
    if (copy.size[2] == 1) side->slice_pitch = side->row_pitch * copy.size[1];
  }
  return copy;
}

RegionSide side_in_image(const char* what, const Image& image, const Size3& origin, const Size3& size) {
  image.check_region(what, origin, size);
  const backend::ImageInfo& info = image.info;
  RegionSide side = RegionSide::packed(image.pixels.get(), 0, {info.size[0] * info.pixel_size, info.size[1], 1});
  if (side.buffer == nullptr) side.image = &image;
  side.offset = distance_to(side, {origin[0] * info.pixel_size, origin[1], origin[2]});
  side.origin = origin;
  return side;
}

RegionCopy check_region_copy(const CopyEnd& to, const CopyEnd& from, const Size3& size) {
  if (to.memory != nullptr && from.memory != nullptr) {
    fail(Status::invalid_argument, "both ends of the copy are host memory: one must be an image or a buffer");
  }
  if (to.image != nullptr && from.image != nullptr && to.image->info.format != from.image->info.format) {
    fail(Status::invalid_argument, "a copy cannot convert {} to {}: two images must have the same format",
         describe_format(from.image->info.format), describe_format(to.image->info.format));
  }
  const Image* image = to.image != nullptr ? to.image : from.image;
  const uint64_t pixel_size = image != nullptr ? image->info.pixel_size : 1;
  const uint64_t row_bytes = saturating_multiply_add(size[0], pixel_size, 0);
  const RegionCopy copy{side_of_end("a copy's destination", to, size, row_bytes),
                        side_of_end("a copy's source", from, size, row_bytes),
                        {row_bytes, size[1], size[2]},
                        pixel_size};
  if (copy.is_empty() || copy.to.allocation() != copy.from.allocation()) return copy;
  if (copy.to.image != nullptr ? boxes_overlap(copy) : rows_overlap(copy.simplified())) {
    fail(Status::invalid_argument, "the two regions of the copy overlap: copy through another buffer or image");
  }
  return copy;
}

Bands::Bands(const Size3& size) : size_(size) {
  constexpr uint64_t kMaxBandBytes = uint64_t{16} << 20;
  const uint64_t rows = std::max<uint64_t>(kMaxBandBytes / size[0], 1);
  largest_ = {size[0], std::min(rows, size[1]), std::clamp<uint64_t>(rows / size[1], 1, size[2])};
}

void Bands::for_each(const std::function<void(uint64_t, uint64_t, const Size3&)>& visit) const {
  for (uint64_t slice = 0; slice < size_[2]; slice += largest_[2]) {
    for (uint64_t row = 0; row < size_[1]; row += largest_[1]) {
      visit(row, slice, {size_[0], std::min(largest_[1], size_[1] - row), std::min(largest_[2], size_[2] - slice)});
    }
  }
}

}  // namespace shim::runtime
