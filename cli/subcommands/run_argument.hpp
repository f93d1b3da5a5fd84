// One ARGUMENT of `gpushim run`, such as 2.5, buf:f32:1,2,3 or x.npy.
#pragma once

#include <functional>
#include <gpushim.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/numbers.hpp"
#include "cli/subcommands/run_image.hpp"

namespace gpushim::cli {

class Argument {
 public:
  // Parses the word, which needs no device. Throws UsageError, or std::runtime_error for a bad .npy file.
  explicit Argument(const std::string& word);

  // Allocates and fills the argument's buffer, if it has one. The result may point into this object, so it is valid
  // only until the object is moved or destroyed.
  gpushim_argument bind(const Device& device, const gpushim_parameter& parameter);

  // Gives the buffer its first contents again.
  void refill() const { fill_(buffer_); }

  // An image counts as a buffer. The buffer holds its input, until image()->store() is called.
  const std::optional<ImageArgument>& image() const { return image_; }
  bool is_buffer() const { return element_ != nullptr; }
  const NumberType& element() const { return *element_; }
  const std::vector<uint64_t>& shape() const { return shape_; }
  const Buffer& buffer() const { return buffer_; }

 private:
  void parse(const std::string& word);
  void parse_image(const std::string& rest);
  void parse_plain_number(std::string_view text);
  void parse_vector(std::string_view list);
  void parse_bytes(std::string_view digits);
  void parse_buffer(std::string_view form, std::string_view rest);
  void parse_file(const std::string& name);
  gpushim_argument bind_buffer(const Device& device, const gpushim_parameter& parameter);

  // For an argument that is not a buffer.
  gpushim_argument raw_{};
  std::string bytes_;
  std::string numbers_;                      // a number or a list of them, as it was written
  const NumberType* stated_type_ = nullptr;  // the type in front of them, if any
  bool is_vector_ = false;
  std::optional<SamplerOptions> sampler_options_;
  Sampler sampler_;

  // For a buffer.
  const NumberType* element_ = nullptr;
  std::string file_;  // empty unless the values come from a .npy file
  std::vector<uint64_t> shape_;
  uint64_t size_ = 0;  // in bytes
  std::function<void(const Buffer&)> fill_;
  Buffer buffer_;
  std::optional<ImageOptions> image_options_;
  std::optional<ImageArgument> image_;
};

}  // namespace gpushim::cli
