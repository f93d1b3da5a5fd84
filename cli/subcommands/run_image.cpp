#include "cli/subcommands/run_image.hpp"

#include <algorithm>
#include <cstring>

#include "cli/exit_status.hpp"
#include "cli/half.hpp"
#include "cli/npy.hpp"
#include "cli/subcommands/image_kinds.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

struct ChannelOrder {
  std::string_view name;
  uint32_t value;
  uint64_t channels;
};

// The first with a given count of channels is the default. No device stores three, so those get an opaque alpha.
constexpr ChannelOrder kOrders[] = {{"r", GPUSHIM_ORDER_R, 1},
                                    {"rg", GPUSHIM_ORDER_RG, 2},
                                    {"rgb", GPUSHIM_ORDER_RGBA, 3},
                                    {"rgba", GPUSHIM_ORDER_RGBA, 4},
                                    {"a", GPUSHIM_ORDER_A, 1},
                                    {"ra", GPUSHIM_ORDER_RA, 2},
                                    {"bgr", GPUSHIM_ORDER_BGRA, 3},
                                    {"bgra", GPUSHIM_ORDER_BGRA, 4},
                                    {"argb", GPUSHIM_ORDER_ARGB, 4},
                                    {"intensity", GPUSHIM_ORDER_INTENSITY, 1},
                                    {"luminance", GPUSHIM_ORDER_LUMINANCE, 1}};

struct SamplerWord {
  std::string_view name;
  uint32_t SamplerOptions::*field;
  uint32_t value;
};

constexpr SamplerWord kSamplerWords[] = {
    {"normalized", &SamplerOptions::normalized, 1},
    {"nearest", &SamplerOptions::filter, GPUSHIM_FILTER_NEAREST},
    {"linear", &SamplerOptions::filter, GPUSHIM_FILTER_LINEAR},
    {"clamp_to_edge", &SamplerOptions::addressing, GPUSHIM_ADDRESSING_CLAMP_TO_EDGE},
    {"clamp", &SamplerOptions::addressing, GPUSHIM_ADDRESSING_CLAMP},
    {"repeat", &SamplerOptions::addressing, GPUSHIM_ADDRESSING_REPEAT},
    {"mirrored_repeat", &SamplerOptions::addressing, GPUSHIM_ADDRESSING_MIRRORED_REPEAT},
    {"none", &SamplerOptions::addressing, GPUSHIM_ADDRESSING_NONE}};

// `expected` starts the list of words in the error.
template <class Row, size_t kCount>
const Row& row_named(std::string_view word, const Row (&rows)[kCount], std::vector<std::string> expected = {}) {
  for (const Row& row : rows) {
    if (row.name == word) return row;
    expected.emplace_back(row.name);
  }
  throw UsageError("unknown option " + quote(word) + "; expected " + join(expected));
}

const ChannelOrder& order_for(const std::vector<uint64_t>& shape, const ImageOptions& options,
                              const gpushim_parameter& parameter) {
  const ImageKind kind = image_kind_of(parameter);
  const uint64_t channels =
      shape.size() == kind.axis_count + 1 ? shape.back() : uint64_t(shape.size() == kind.axis_count);
  const ChannelOrder* order = std::ranges::find(kOrders, channels, &ChannelOrder::channels);
  if (order == std::end(kOrders) || std::ranges::count(shape, 0U) > 0) {
    std::vector<std::string> lengths;
    lengths.reserve(shape.size());
    for (const uint64_t length : shape) lengths.push_back(std::to_string(length));
    refuse_argument(parameter, std::string("takes the shape (") + kind.axes +
                                   "), with an optional last axis of 1 to 4 channels and no size of 0, not (" +
                                   join(lengths) + ')');
  }
  if (!options.order.empty()) order = &row_named(options.order, kOrders);
  if (order->channels != channels) {
    refuse_argument(parameter, "was given " + std::to_string(channels) + " channels, and the order " +
                                   std::string(order->name) + " has " + std::to_string(order->channels));
  }
  return *order;
}

uint32_t channel_type_for(const NumberType& type, bool is_normalized, const gpushim_parameter& parameter) {
  switch (type.type) {
    case GPUSHIM_I8: return is_normalized ? GPUSHIM_CHANNEL_SNORM8 : GPUSHIM_CHANNEL_I8;
    case GPUSHIM_I16: return is_normalized ? GPUSHIM_CHANNEL_SNORM16 : GPUSHIM_CHANNEL_I16;
    case GPUSHIM_U8: return is_normalized ? GPUSHIM_CHANNEL_UNORM8 : GPUSHIM_CHANNEL_U8;
    case GPUSHIM_U16: return is_normalized ? GPUSHIM_CHANNEL_UNORM16 : GPUSHIM_CHANNEL_U16;
    case GPUSHIM_I32: return GPUSHIM_CHANNEL_I32;
    case GPUSHIM_U32: return GPUSHIM_CHANNEL_U32;
    case GPUSHIM_F16: return GPUSHIM_CHANNEL_F16;
    case GPUSHIM_F32: return GPUSHIM_CHANNEL_F32;
    default: refuse_argument(parameter, "takes channels of at most 32 bits, not " + std::string(type.name));
  }
}

// Every machine that gpushim runs on is little-endian, so the low bytes are the channel.
uint32_t opaque_bits(const NumberType& type) {
  constexpr uint32_t kFloatOne = 0x3f800000;
  if (is_float(type.type)) return type.type == GPUSHIM_F16 ? nearest_half(1) : kFloatOne;
  return UINT32_MAX >> (32 - 8 * type.size + (type.name.starts_with('i') ? 1 : 0));
}

// Copies the first three channels of each pixel between buffers whose pixels have those sizes. It goes through the
// host, since a rectangular copy of such short rows is very slow on a GPU. A fourth channel of `to` becomes `alpha`.
void copy_colors(const Buffer& to, size_t to_pixel, const Buffer& from, size_t from_pixel, uint32_t alpha = 0) {
  const size_t colors = std::min(to_pixel, from_pixel);
  const uint64_t total = from.size_bytes() / from_pixel, step = kChunkSize / from_pixel;
  std::string given, made;
  for (uint64_t first = 0; first < total; first += step) {
    const uint64_t count = std::min(step, total - first);
    given.resize(count * from_pixel);
    made.resize(count * to_pixel);
    from.read(first * from_pixel, given.data(), given.size());
    for (uint64_t pixel = 0; pixel < count; ++pixel) {
      std::memcpy(&made[pixel * to_pixel], &given[pixel * from_pixel], colors);
      std::memcpy(&made[pixel * to_pixel + colors], &alpha, to_pixel - colors);
    }
    to.write(first * to_pixel, made.data(), made.size());
  }
}

}  // namespace

ImageOptions ImageOptions::parse(std::string_view list) {
  ImageOptions options;
  for (const std::string_view word : split_list(list)) {
    if (word == "integer") {
      options.is_integer = true;
      continue;
    }
    const std::string_view order = row_named(word, kOrders, {"integer"}).name;
    if (!options.order.empty()) throw UsageError(quote(word) + " conflicts with " + quote(options.order));
    options.order = order;
  }
  return options;
}

ImageArgument::ImageArgument(Buffer values, const NumberType& type, const std::vector<uint64_t>& shape,
                             const ImageOptions& options, const gpushim_parameter& parameter)
    : values_(std::move(values)), stored_(values_), channel_size_(type.size) {
  if (options.is_integer && is_float(type.type)) {
    refuse_argument(parameter, "was given the option `integer`, and pixels of " + std::string(type.name));
  }
  const bool uses_integers = parameter.element == GPUSHIM_I32 || parameter.element == GPUSHIM_U32;
  is_normalized_ = !options.is_integer && !uses_integers && !is_float(type.type) && type.size < 4;
  const ChannelOrder& order = order_for(shape, options, parameter);
  auto info = sized<gpushim_image_info>();
  info.kind = parameter.image_kind;
  info.order = order.value;
  info.channel_type = channel_type_for(type, is_normalized_, parameter);
  std::reverse_copy(shape.begin(), shape.begin() + ptrdiff_t(image_kind_of(parameter).axis_count), info.size);

  const Device device = values_.device();
  if (order.channels == 3) {
    stored_ = device.allocate<char>(values_.size_bytes() / 3 * 4);
    copy_colors(stored_, 4 * channel_size_, values_, 3 * channel_size_, opaque_bits(type));
  }
  // Such an image gets a buffer of its own, so that `stored_` keeps the input for the next timed launch.
  const Buffer memory = info.kind == GPUSHIM_IMAGE_1D_BUFFER ? device.allocate<char>(stored_.size_bytes()) : Buffer();
  info.buffer = memory.get();
  gpushim_image* image = nullptr;
  check(gpushim_image_create(device.get(), &info, &image));
  image_ = Image(image);
  load();
}

void ImageArgument::load() const { copy_region(at(image_), at(stored_), image_.size()); }

void ImageArgument::store() const {
  copy_region(at(stored_), at(image_), image_.size());
  if (stored_.get() != values_.get()) copy_colors(values_, 3 * channel_size_, stored_, 4 * channel_size_);
}

SamplerOptions SamplerOptions::parse(std::string_view list) {
  SamplerOptions options;
  std::vector<const SamplerWord*> seen;
  for (const std::string_view word : split_list(list)) {
    const SamplerWord* found = &row_named(word, kSamplerWords);
    const auto earlier = std::ranges::find(seen, found->field, &SamplerWord::field);
    if (earlier != seen.end()) throw UsageError(quote(word) + " conflicts with " + quote((*earlier)->name));
    seen.push_back(found);
    options.*found->field = found->value;
  }
  return options;
}

Sampler SamplerOptions::create(const Device& device) const {
  gpushim_sampler* sampler = nullptr;
  check(gpushim_sampler_create(device.get(), normalized, addressing, filter, &sampler));
  return Sampler(sampler);
}

}  // namespace gpushim::cli
