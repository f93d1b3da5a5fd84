// CUDA_MEMCPY3D, which the fake libcuda takes as a call and as a graph's node.
#pragma once

#include <cstring>

#include "cuda.hpp"

namespace fake::cuda {

struct CopyEnd {
  static constexpr int kHost = 1, kDevice = 2;

  Address row_at(size_t row, size_t slice) const {
    return (type == kHost ? Address(host) : device) + (slice * height + row) * pitch;
  }

  size_t x, y, z, level;
  int type;
  char* host;
  Address device;
  void *array, *reserved;
  size_t pitch, height;
};

struct Copy {
  bool is_valid() const {
    const auto is_valid_end = [&](const CopyEnd& end) {
      return (end.type == CopyEnd::kHost || end.type == CopyEnd::kDevice) && (end.x | end.y | end.z | end.level) == 0 &&
             end.reserved == nullptr && end.pitch >= width && end.pitch <= INT32_MAX && end.height >= height;
    };
    return width != 0 && height != 0 && depth != 0 && is_valid_end(from) && is_valid_end(to);
  }

  // A node's host memory must be pinned.
  Status run(bool is_node) const {
    const auto bytes_at = [&](const CopyEnd& end, Address address) {
      const bool is_host = end.type == CopyEnd::kHost;
      const Allocation* allocation = allocation_of(address, width);
      const bool is_allocated = allocation != nullptr && allocation->pinned == is_host;
      if (!is_allocated && (is_node || !is_host)) abort_on_misuse("a copy uses memory that is not allocated");
      return reinterpret_cast<char*>(address);
    };
    for (size_t slice = 0; slice < depth; ++slice) {
      for (size_t row = 0; row < height; ++row) {
        char *target = bytes_at(to, to.row_at(row, slice)), *source = bytes_at(from, from.row_at(row, slice));
        if (target < source + width && source < target + width) abort_on_misuse("the ranges overlap");
        std::memcpy(target, source, width);
      }
    }
    return kSuccess;
  }

  CopyEnd from, to;
  size_t width, height, depth;
};

}  // namespace fake::cuda
