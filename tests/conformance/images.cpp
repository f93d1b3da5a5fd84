// Making, describing and filling images, and making samplers.
#include <cmath>

#include "regions.hpp"

namespace conformance {
namespace {

template <class Channel>
Bytes bytes_of_channels(std::initializer_list<Channel> channels) {
  const auto* first = reinterpret_cast<const uint8_t*>(channels.begin());
  return {first, first + channels.size() * sizeof(Channel)};
}

struct StoredColor {
  gpushim::ImageFormat format;
  gpushim::Color color;
  Bytes pixel;
};

// Worked out by hand from the conversion rules of the OpenCL C specification. 0.5 of 255 is a tie, which goes to 128.
std::vector<StoredColor> stored_colors() {
  const gpushim::Color reals{0.5, -2, 0.2, 7}, integers{1, 2, 3, 4};
  const auto rgba = [](uint32_t type) { return gpushim::ImageFormat{GPUSHIM_ORDER_RGBA, type}; };
  const auto floats = [](uint32_t order) { return gpushim::ImageFormat{order, GPUSHIM_CHANNEL_F32}; };
  return {{kRgbaUnorm, reals, {128, 0, 51, 255}},
          {kRgbaUnorm, {NAN, INFINITY, -INFINITY, 1}, {0, 255, 0, 255}},
          {rgba(GPUSHIM_CHANNEL_UNORM16), reals, bytes_of_channels<uint16_t>({32768, 0, 13107, 65535})},
          {rgba(GPUSHIM_CHANNEL_SNORM8), {0.5, -1, 0.2, 7}, bytes_of_channels<int8_t>({64, -127, 25, 127})},
          {rgba(GPUSHIM_CHANNEL_SNORM16), reals, bytes_of_channels<int16_t>({16384, -32768, 6553, 32767})},
          {rgba(GPUSHIM_CHANNEL_F16), reals, bytes_of_channels<uint16_t>({0x3800, 0xC000, 0x3266, 0x4700})},
          {kRgbaFloats, reals, bytes_of_channels<float>({0.5F, -2, 0.2F, 7})},
          {kRgbaBytes, {0, 255, 3, 4}, {0, 255, 3, 4}},
          {rgba(GPUSHIM_CHANNEL_U16), {0, 65535, 3, 4}, bytes_of_channels<uint16_t>({0, 65535, 3, 4})},
          {rgba(GPUSHIM_CHANNEL_U32), {0, UINT32_MAX, 3, 4}, bytes_of_channels<uint32_t>({0, UINT32_MAX, 3, 4})},
          {rgba(GPUSHIM_CHANNEL_I8), {-128, 127, -3, 4}, bytes_of_channels<int8_t>({-128, 127, -3, 4})},
          {rgba(GPUSHIM_CHANNEL_I16), {-32768, 32767, -3, 4}, bytes_of_channels<int16_t>({-32768, 32767, -3, 4})},
          {rgba(GPUSHIM_CHANNEL_I32), {INT32_MIN, INT32_MAX, -3, 4}, bytes_of_channels({INT32_MIN, INT32_MAX, -3, 4})},
          {{GPUSHIM_ORDER_BGRA, GPUSHIM_CHANNEL_UNORM8}, reals, {51, 0, 128, 255}},
          {{GPUSHIM_ORDER_ARGB, GPUSHIM_CHANNEL_U8}, integers, {4, 1, 2, 3}},
          {{GPUSHIM_ORDER_R, GPUSHIM_CHANNEL_U8}, {9, -0.5, 1e9, NAN}, {9}},
          {floats(GPUSHIM_ORDER_A), integers, bytes_of_channels<float>({4})},
          {floats(GPUSHIM_ORDER_RG), integers, bytes_of_channels<float>({1, 2})},
          {floats(GPUSHIM_ORDER_RA), integers, bytes_of_channels<float>({1, 4})},
          {floats(GPUSHIM_ORDER_INTENSITY), integers, bytes_of_channels<float>({1})},
          {floats(GPUSHIM_ORDER_LUMINANCE), integers, bytes_of_channels<float>({1})}};
}

Bytes repeated_pixel(const Bytes& pixel, size_t count) {
  Bytes all;
  for (size_t index = 0; index < count; ++index) all.insert(all.end(), pixel.begin(), pixel.end());
  return all;
}

void check_region_fill(const ImageShape& shape, const Axes3& origin, const Axes3& size) {
  const auto image = image_of(shape, kRgbaFloats);
  Bytes expected = noise(image.size_bytes());
  image.upload(expected);
  image.fill({1, 2, 3, 4}, {origin[0], origin[1], origin[2]}, region_size(size));
  const Bytes row = repeated_pixel(bytes_of_channels<float>({1, 2, 3, 4}), size[0]);
  copy_in_model(expected, layout_in_image(shape.size, origin, 16), row, {0, 0, 0}, {row.size(), size[1], size[2]});
  CHECK_SAME(image.download<uint8_t>(), expected);
}

TEST_SUITE("portable") {
  TEST_CASE("an image of each kind describes itself and gives back what was written") {
    if (!has_images()) return;
    for (const ImageShape& shape : kImageShapes) {
      CAPTURE(shape.kind);
      const auto image = image_of(shape, kRgbaFloats);
      const gpushim_image_info info = image.info();
      CHECK(info.kind == shape.kind);
      CHECK(info.order == GPUSHIM_ORDER_RGBA);
      CHECK(info.channel_type == GPUSHIM_CHANNEL_F32);
      CHECK(image.size().values == shape.size);
      CHECK(info.access == (GPUSHIM_READ | GPUSHIM_WRITE));
      CHECK(info.pixel_size == 16);
      CHECK(image.device() == device());
      const Bytes pixels = noise(shape.size[0] * shape.size[1] * shape.size[2] * 16);
      image.upload(pixels);
      CHECK_SAME(image.download<uint8_t>(), pixels);
      CHECK_REFUSED(image.write(pixels.data(), 15), GPUSHIM_INVALID_ARGUMENT, 15, pixels.size());
    }
    const auto flat = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {3, 2, 0}, GPUSHIM_READ);
    CHECK(flat.size().values == Axes3{3, 2, 1});
    CHECK(flat.info().access == GPUSHIM_READ);
  }

  TEST_CASE("a fill stores a colour as write_image does in every format") {
    if (!has_images()) return;
    int filled = 0;
    for (const auto& [format, color, pixel] : stored_colors()) {
      gpushim::Image image;
      const auto make = [&, wanted = format] { image = device().image(GPUSHIM_IMAGE_2D, wanted, {3, 2}); };
      const Outcome outcome = outcome_of(make);
      if (outcome.status == GPUSHIM_UNSUPPORTED && device().backend() == "opencl") {
        CHECK(mentions(outcome.message, "image2d_t"));
        continue;
      }
      REQUIRE(outcome.message == "");
      image.fill(color);
      CHECK_SAME(image.download<uint8_t>(), repeated_pixel(pixel, 6));
      ++filled;
    }
    CHECK(filled >= 4);
  }

  TEST_CASE("a fill changes only its region") {
    if (!has_images()) return;
    for (const ImageShape& shape : kImageShapes) {
      CAPTURE(shape.kind);
      // Each bit says whether an axis is cut short, so that rows and slices come with and without gaps.
      for (unsigned cut = 0; cut < 8; ++cut) {
        Axes3 origin{};
        for (size_t axis = 0; axis < 3; ++axis) origin[axis] = shape.size[axis] > 1 ? cut >> axis & 1 : 0;
        const Axes3& whole = shape.size;
        check_region_fill(shape, origin, {whole[0] - 2 * origin[0], whole[1] - origin[1], whole[2] - origin[2]});
      }
    }
    const auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {2, 2});
    image.fill({0, 0, 0, 0});
    const Axes3 corner{1, 1, 0}, outside{2, 0, 0};
    const gpushim::Color color{1, 0, 0, 0};
    gpushim::check(gpushim_image_fill(nullptr, image.get(), corner.data(), nullptr, color.data()));
    image.fill({9, 9, 9, 9}, {2, 0}, {0, 2});
    CHECK_REFUSED(gpushim_image_fill(nullptr, image.get(), outside.data(), nullptr, color.data()),
                  GPUSHIM_INVALID_ARGUMENT, "fill");
    CHECK_REFUSED(image.fill(color, {1, 0}, {UINT64_MAX, 1}), GPUSHIM_INVALID_ARGUMENT, "fill");
    CHECK_REFUSED(gpushim_image_fill(nullptr, image.get(), nullptr, nullptr, nullptr), GPUSHIM_INVALID_ARGUMENT,
                  "color");
    for (const double wrong : {256.0, -1.0, 0.5, double(NAN)}) {
      CHECK_REFUSED(image.fill({0, 0, wrong, 0}), GPUSHIM_INVALID_ARGUMENT, "U8", 255);
    }
    CHECK_SAME(image.download<uint32_t>(), {0, 0, 0, 1});
  }

  TEST_CASE("an image of a buffer shares its memory and keeps it") {
    if (!has_images()) return;
    auto buffer = device().upload(counting<uint32_t>(1030));
    const auto image = device().image(buffer.view(1024, 6), kRgbaBytes, 4);
    CHECK_SAME(image.download<uint32_t>(), {1024, 1025, 1026, 1027});
    image.fill({7, 0, 0, 0}, {1}, {2});
    CHECK_SAME(buffer.view(1023, 6).download(), {1023, 1024, 7, 7, 1027, 1028});

    CHECK_REFUSED(device().image(buffer.view(0, 3), kRgbaBytes, 4), GPUSHIM_INVALID_ARGUMENT, 16, 12);
    CHECK_REFUSED(device().image(buffer.view(1, 8), kRgbaFloats, 1), GPUSHIM_INVALID_ARGUMENT, "multiple", 16);
    CHECK_REFUSED(device().image(device().pinned<float>(4), kRgbaFloats, 1), GPUSHIM_INVALID_ARGUMENT, "pinned");
    CHECK_REFUSED(device().image(GPUSHIM_IMAGE_1D_BUFFER, kRgbaBytes, 4), GPUSHIM_INVALID_ARGUMENT, "buffer");
    buffer = {};
    device().allocate<uint32_t>(1030).fill(0);
    CHECK_SAME(image.download<uint32_t>(), {1024, 7, 7, 1027});
  }

  TEST_CASE("a malformed or oversized image or sampler is refused") {
    if (!has_images()) return;
    const auto make = [](uint32_t kind, gpushim::ImageFormat format, gpushim::RegionSize size, uint32_t access = 0) {
      return device().image(kind, format, size, access);
    };
    constexpr uint32_t kFlat = GPUSHIM_IMAGE_2D;
    CHECK_REFUSED(make(7, kRgbaBytes, {1}), GPUSHIM_INVALID_ARGUMENT, "kind", 7);
    CHECK_REFUSED(make(kFlat, {0x10B4, GPUSHIM_CHANNEL_U8}, {1}), GPUSHIM_INVALID_ARGUMENT, "order");
    CHECK_REFUSED(make(kFlat, {GPUSHIM_ORDER_R, 0}, {1}), GPUSHIM_INVALID_ARGUMENT, "channel");
    CHECK_REFUSED(make(kFlat, {GPUSHIM_ORDER_BGRA, GPUSHIM_CHANNEL_F32}, {1}), GPUSHIM_INVALID_ARGUMENT, "BGRA", "F32");
    CHECK_REFUSED(make(kFlat, {GPUSHIM_ORDER_LUMINANCE, GPUSHIM_CHANNEL_U8}, {1}), GPUSHIM_INVALID_ARGUMENT, "U8");
    CHECK_REFUSED(make(kFlat, kRgbaBytes, {4, 0}), GPUSHIM_INVALID_ARGUMENT, "empty");
    CHECK_REFUSED(make(kFlat, kRgbaBytes, {4, 4, 2}), GPUSHIM_INVALID_ARGUMENT, "size[2]");
    CHECK_REFUSED(make(kFlat, kRgbaBytes, {4, 4}, 4), GPUSHIM_INVALID_ARGUMENT, "access");

    const auto flat = device().property<std::vector<int64_t>>("max_image_2d_size");
    const auto deep = device().property<std::vector<int64_t>>("max_image_3d_size");
    const auto layers = device().property<int64_t>("max_image_layers");
    CHECK(make(kFlat, kRgbaBytes, {flat.at(0), 1}).size_bytes() == uint64_t(4 * flat[0]));
    CHECK_REFUSED(make(kFlat, kRgbaBytes, {1, flat.at(1) + 1}), GPUSHIM_LIMIT_EXCEEDED, flat[1] + 1, flat[1]);
    CHECK_REFUSED(make(GPUSHIM_IMAGE_1D_ARRAY, kRgbaBytes, {1, layers + 1}), GPUSHIM_LIMIT_EXCEEDED, layers);
    CHECK_REFUSED(make(GPUSHIM_IMAGE_3D, kRgbaFloats, {deep.at(0), deep.at(1), deep.at(2)}), GPUSHIM_LIMIT_EXCEEDED);
    CHECK_REFUSED(make(kFlat, kRgbaBytes, {uint64_t{1} << 32, uint64_t{1} << 32}), GPUSHIM_LIMIT_EXCEEDED);
    const auto widest = device().property<int64_t>("max_image_buffer_width");
    CHECK_REFUSED(device().image(device().allocate<int>(1), kRgbaBytes, widest + 1), GPUSHIM_LIMIT_EXCEEDED, widest);

    CHECK(device().sampler(true, GPUSHIM_ADDRESSING_REPEAT, GPUSHIM_FILTER_LINEAR).device() == device());
    CHECK_REFUSED(device().sampler(false, GPUSHIM_ADDRESSING_MIRRORED_REPEAT), GPUSHIM_INVALID_ARGUMENT, "normalised");
    CHECK_REFUSED(device().sampler(true, 5), GPUSHIM_INVALID_ARGUMENT, "addressing");
    CHECK_REFUSED(device().sampler(true, 0, 2), GPUSHIM_INVALID_ARGUMENT, "filter");
  }

  TEST_CASE("an image's native handle is its cl_mem or the address of its pixels") {
    if (!has_images() || is_fake()) return harness::skip("it needs a real driver with images");
    const auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {2, 2});
    image.upload<uint32_t>({1, 2, 3, 4});
    gpushim_buffer* wrapped = nullptr;
    const auto wrap = [&] {
      return gpushim_buffer_wrap(device().get(), image.native().handle, 16, nullptr, nullptr, &wrapped);
    };
    if (device().backend() == "opencl") {
      CHECK_REFUSED(wrap(), GPUSHIM_INVALID_ARGUMENT, "not a buffer");
    } else {
      gpushim::check(wrap());
      CHECK_SAME(gpushim::Array<uint32_t>(gpushim::Buffer(wrapped)).download(), {1, 2, 3, 4});
    }
  }
}

}  // namespace
}  // namespace conformance
