#include "runtime/image_format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>

#include "support/error.hpp"
#include "support/half.hpp"

namespace shim::runtime {
namespace {

enum class AllowedChannels { all, bytes, not_integers };

struct ChannelOrder {
  uint32_t value;
  const char* name;
  std::string_view components;  // in the order of memory
  AllowedChannels allowed = AllowedChannels::all;
};

constexpr ChannelOrder kChannelOrders[] = {{0x10B0, "R", "r"},
                                           {0x10B1, "A", "a"},
                                           {0x10B2, "RG", "rg"},
                                           {0x10B3, "RA", "ra"},
                                           {0x10B5, "RGBA", "rgba"},
                                           {0x10B6, "BGRA", "bgra", AllowedChannels::bytes},
                                           {0x10B7, "ARGB", "argb", AllowedChannels::bytes},
                                           {0x10B8, "INTENSITY", "r", AllowedChannels::not_integers},
                                           {0x10B9, "LUMINANCE", "r", AllowedChannels::not_integers}};

struct ChannelType {
  bool is_plain_integer() const { return is_integer(stored) && !is_normalized; }

  uint32_t value;
  const char* name;
  Type stored;
  bool is_normalized = false;
};

constexpr ChannelType kChannelTypes[] = {{0x10D0, "SNORM8", Type::i8, true}, {0x10D1, "SNORM16", Type::i16, true},
                                         {0x10D2, "UNORM8", Type::u8, true}, {0x10D3, "UNORM16", Type::u16, true},
                                         {0x10D7, "I8", Type::i8},           {0x10D8, "I16", Type::i16},
                                         {0x10D9, "I32", Type::i32},         {0x10DA, "U8", Type::u8},
                                         {0x10DB, "U16", Type::u16},         {0x10DC, "U32", Type::u32},
                                         {0x10DD, "F16", Type::f16},         {0x10DE, "F32", Type::f32}};

const ChannelOrder& channel_order_of(backend::ImageFormat format) {
  for (const ChannelOrder& order : kChannelOrders) {
    if (order.value == format.order) return order;
  }
  fail(Status::invalid_argument, "an image's order is {:#x}, which is not a GPUSHIM_ORDER_ constant", format.order);
}

const ChannelType& channel_type_of(backend::ImageFormat format) {
  for (const ChannelType& type : kChannelTypes) {
    if (type.value == format.channel_type) return type;
  }
  fail(Status::invalid_argument, "an image's channel type is {:#x}, which is not a GPUSHIM_CHANNEL_ constant",
       format.channel_type);
}

// The channel's bits are the low ones of the result. write_imagef takes a float, so a colour is first rounded to one.
uint64_t encode_channel(const ChannelType& type, double value) {
  if (type.stored == Type::f32) return std::bit_cast<uint32_t>(float(value));
  if (type.stored == Type::f16) return half_bits(float(value));
  const uint64_t value_bits = 8 * size_of(type.stored) - (is_signed(type.stored) ? 1 : 0);
  const auto highest = double((uint64_t{1} << value_bits) - 1);
  const double lowest = is_signed(type.stored) ? -highest - 1 : 0;
  if (type.is_normalized) {
    const double scaled = std::nearbyint(float(value) * float(highest));
    return std::isnan(scaled) ? 0 : uint64_t(int64_t(std::clamp(scaled, lowest, highest)));
  }
  if (value != std::trunc(value) || value < lowest || value > highest) {
    fail(Status::invalid_argument, "a fill's colour has {}, and a channel of {} holds integers from {} to {}", value,
         type.name, int64_t(lowest), int64_t(highest));
  }
  return uint64_t(int64_t(value));
}

}  // namespace

uint64_t pixel_size_of(backend::ImageFormat format) {
  const ChannelOrder& order = channel_order_of(format);
  const ChannelType& type = channel_type_of(format);
  if (order.allowed == AllowedChannels::bytes && size_of(type.stored) != 1) {
    fail(Status::invalid_argument, "an image of {} has 8-bit channels, not {}", order.name, type.name);
  }
  if (order.allowed == AllowedChannels::not_integers && type.is_plain_integer()) {
    fail(Status::invalid_argument, "an image of {} has normalised or floating-point channels, not {}", order.name,
         type.name);
  }
  return order.components.size() * size_of(type.stored);
}

std::string describe_format(backend::ImageFormat format) {
  return std::string(channel_order_of(format).name) + ' ' + channel_type_of(format).name;
}

PixelType pixel_type_of(backend::ImageFormat format) {
  const ChannelType& type = channel_type_of(format);
  if (!type.is_plain_integer()) return PixelType::real;
  return is_signed(type.stored) ? PixelType::signed_integer : PixelType::unsigned_integer;
}

std::vector<std::byte> encode_pixel(backend::ImageFormat format, const Color& color) {
  const ChannelType& type = channel_type_of(format);
  std::vector<std::byte> pixel;
  for (const char component : channel_order_of(format).components) {
    const uint64_t bits = encode_channel(type, color[std::string_view("rgba").find(component)]);
    for (uint64_t byte = 0; byte < size_of(type.stored); ++byte) pixel.push_back(std::byte(bits >> 8 * byte));
  }
  return pixel;
}

}  // namespace shim::runtime
