// The steps of a graph that copy or fill a rectangular region.
#pragma once

#include "runtime/graph/steps.hpp"
#include "runtime/transfer/image_fill.hpp"
#include "runtime/transfer/region_copy.hpp"

namespace shim::runtime {

class RegionCopyStep final : public Step {
 public:
  RegionCopyStep(const Device& device, const CopyEnd& to, const CopyEnd& from, const Size3& size)
      : copy_(check_region_copy(to, from, size)) {
    keep_end(device, to, "copy's destination");
    keep_end(device, from, "copy's source");
    is_asynchronous = copy_.is_empty() || is_driver_region_copy(copy_);
  }

  void run(Queue& queue) const override { copy_region(&queue, copy_); }
  void record(backend::Queue& recorder) const override {
    if (!copy_.is_empty()) enqueue_region_copy(recorder, copy_);
  }

 private:
  void keep_end(const Device& device, const CopyEnd& end, const char* role) {
    if (end.image != nullptr) {
      keep(device, *end.image, role);
    } else if (end.buffer != nullptr) {
      keep(device, *end.buffer, role);
    } else {
      fail(Status::invalid_argument, "the {} is host memory, which a graph cannot keep: use a pinned buffer", role);
    }
  }

  const RegionCopy copy_;
};

class ImageFillStep final : public Step {
 public:
  ImageFillStep(const Device& device, const Image& image, ImageFill fill) : fill_(std::move(fill)) {
    keep(device, image, "image");
    is_asynchronous = fill_.is_driver_fill();
  }

  void run(Queue& queue) const override { fill_.run(&queue); }
  void record(backend::Queue& recorder) const override { fill_.enqueue(recorder); }

 private:
  const ImageFill fill_;
};

}  // namespace shim::runtime
