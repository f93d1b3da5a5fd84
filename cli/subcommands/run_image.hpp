// The images and samplers among the arguments of `gpushim run`.
#pragma once

#include <gpushim.hpp>
#include <string_view>
#include <vector>

#include "cli/numbers.hpp"

namespace gpushim::cli {

// What the OPTIONS of image:OPTIONS:PIXELS say.
struct ImageOptions {
  // Throws UsageError.
  static ImageOptions parse(std::string_view list);

  std::string_view order;  // empty if the count of channels decides
  bool is_integer = false;
};

// An image with the pixels of a buffer. The command prints, saves and compares that buffer.
class ImageArgument {
 public:
  // The kind is the parameter's. `shape` has the slowest axis first, and may end with the channels.
  ImageArgument(Buffer values, const NumberType& type, const std::vector<uint64_t>& shape, const ImageOptions& options,
                const gpushim_parameter& parameter);

  gpushim_image* get() const { return image_.get(); }
  bool is_normalized() const { return is_normalized_; }

  // These copy from the buffer to the image, and back.
  void load() const;
  void store() const;

 private:
  Buffer values_;
  Buffer stored_;  // the pixels as the image holds them. It is `values_`, unless that has three channels
  size_t channel_size_;
  bool is_normalized_ = false;
  Image image_;
};

// What the OPTIONS of sampler:OPTIONS say.
struct SamplerOptions {
  // Throws UsageError.
  static SamplerOptions parse(std::string_view list);
  Sampler create(const Device& device) const;

  uint32_t normalized = 0;
  uint32_t addressing = GPUSHIM_ADDRESSING_CLAMP_TO_EDGE;
  uint32_t filter = GPUSHIM_FILTER_NEAREST;
};

}  // namespace gpushim::cli
