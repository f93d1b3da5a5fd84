#include "runtime/image.hpp"

#include "kernels/cross/image_arguments.hpp"
#include "runtime/image_format.hpp"

namespace shim::runtime {
namespace {

struct SamplerMode {
  uint64_t bits;
  const char* name;
};

// The C API's numbers are indexes into these.
constexpr SamplerMode kAddressingModes[] = {{cross::kAddressClampToEdge, "clamp to edge"},
                                            {cross::kAddressClamp, "clamp"},
                                            {cross::kAddressRepeat, "repeat"},
                                            {cross::kAddressMirroredRepeat, "mirrored repeat"},
                                            {cross::kAddressNone, "no addressing"}};
constexpr SamplerMode kFilterModes[] = {{cross::kFilterNearest, "nearest"}, {cross::kFilterLinear, "linear"}};

void require_images(const Device& device) {
  device.require_usable();
  if (!device.info.images) {
    fail(Status::unsupported, "{} has no images or samplers: choose a device with the selector \"images\"",
         device.title());
  }
}

// The axes of an image's size, counting an array's layers. 0 for a number that is not a kind.
size_t axis_count_of(ImageKind kind) {
  switch (kind) {
    case ImageKind::image_1d:
    case ImageKind::image_1d_buffer: return 1;
    case ImageKind::image_1d_array:
    case ImageKind::image_2d: return 2;
    case ImageKind::image_2d_array:
    case ImageKind::image_3d: return 3;
    case ImageKind::none: break;
  }
  return 0;
}

Size3 largest_image_of(const backend::DeviceInfo& device, ImageKind kind) {
  const uint64_t width = device.max_image_2d_size[0], height = device.max_image_2d_size[1];
  switch (kind) {
    case ImageKind::image_1d: return {width, 1, 1};
    case ImageKind::image_1d_buffer: return {device.max_image_buffer_width, 1, 1};
    case ImageKind::image_1d_array: return {width, device.max_image_layers, 1};
    case ImageKind::image_2d: return {width, height, 1};
    case ImageKind::image_2d_array: return {width, height, device.max_image_layers};
    default: return device.max_image_3d_size;
  }
}

// Such as "640 x 480".
std::string image_size_text(ImageKind kind, const Size3& size) {
  std::string text = format("{}", size[0]);
  for (size_t axis = 1; axis < axis_count_of(kind); ++axis) text += format(" x {}", size[axis]);
  return text;
}

// Checks what the caller gave, and fills in what it may leave out.
void complete_image_info(backend::ImageInfo& info) {
  const size_t axes = axis_count_of(info.kind);
  if (axes == 0) {
    fail(Status::invalid_argument, "an image's kind is {}, which is not a GPUSHIM_IMAGE_ constant",
         uint32_t(info.kind));
  }
  info.pixel_size = pixel_size_of(info.format);
  if (info.access == ImageAccess::none) info.access = ImageAccess::read_write;
  for (size_t axis = 0; axis < info.size.size(); ++axis) {
    if (axis < axes && info.size[axis] == 0) {
      fail(Status::invalid_argument, "an image cannot be empty, and this {} would be {}", name_of(info.kind),
           image_size_text(info.kind, info.size));
    }
    if (axis < axes) continue;
    if (info.size[axis] > 1) {
      fail(Status::invalid_argument, "an {} has {} {}, so size[{}] must be 0 or 1, not {}", name_of(info.kind), axes,
           axes == 1 ? "axis" : "axes", axis, info.size[axis]);
    }
    info.size[axis] = 1;
  }
}

void check_image_limits(const Device& device, const backend::ImageInfo& info) {
  const Size3 largest = largest_image_of(device.info, info.kind);
  const auto refuse = [&](const std::string& limit) {
    fail(Status::limit_exceeded, "an {} of {} {} is above the largest that {} allows, {}", name_of(info.kind),
         image_size_text(info.kind, info.size), describe_format(info.format), device.title(), limit);
  };
  uint64_t pixels = 1;
  for (size_t axis = 0; axis < largest.size(); ++axis) {
    if (info.size[axis] > largest[axis]) refuse(image_size_text(info.kind, largest));
    pixels = info.size[axis] > UINT64_MAX / pixels ? UINT64_MAX : pixels * info.size[axis];
  }
  if (pixels > device.info.max_image_pixels) refuse(format("{} pixels", device.info.max_image_pixels));
  if (pixels > device.info.max_allocation / info.pixel_size) refuse(describe_bytes(device.info.max_allocation));
}

// The part of the buffer that an image1d_buffer_t covers.
Ref<Buffer> pixels_in_buffer(const Device& device, const backend::ImageInfo& info, const Buffer& buffer) {
  if (&buffer.device() != &device) {
    fail(Status::invalid_argument, "the image is for {}, but its buffer is on {}", device.title(),
         buffer.device().title());
  }
  if (buffer.pinned())
    fail(Status::invalid_argument, "an image cannot be made of a pinned buffer, which is host memory");
  buffer.check_range("an image", 0, info.bytes());
  if (buffer.alignment_base % info.pixel_size != 0) {
    fail(Status::invalid_argument, "an image of {} needs memory at a multiple of {} bytes, and was given a view at {}",
         describe_format(info.format), info.pixel_size, buffer.offset);
  }
  return buffer.view(0, info.bytes());
}

std::shared_ptr<Allocation> new_backend_image(Device& device, const backend::ImageInfo& info, const Buffer* pixels) {
  const uint64_t own_bytes = pixels == nullptr ? info.bytes() : 0;
  auto allocation = std::make_unique<Allocation>();
  allocation->is_owned = device.info.has_native_images;
  const auto make = [&] {
    device.collection_trigger.collect_if_due(device, own_bytes);
    device.lifetimes.collect(LifetimeTracker::Sweep::oldest);
    allocation->memory =
        device.native.new_image(info, pixels != nullptr ? pixels->address_at(0) : backend::DeviceAddress{});
  };
  device.run(make, own_bytes);
  if (!allocation->memory) {
    fail(Status::unsupported, "the driver of {} has no {} {} of {}", device.title(), name_of(info.access),
         name_of(info.kind), describe_format(info.format));
  }
  allocation->count_in(device.collection_trigger, own_bytes);
  return device.lifetimes.manage(std::move(allocation));
}

}  // namespace

Ref<Image> Image::create(Device& device, backend::ImageInfo info, const Buffer* buffer) {
  complete_image_info(info);
  if ((info.kind == ImageKind::image_1d_buffer) != (buffer != nullptr)) {
    fail(Status::invalid_argument, "an {} {}", name_of(info.kind),
         buffer != nullptr ? "takes no buffer: only an image1d_buffer_t does" : "needs a buffer for its pixels");
  }
  require_images(device);
  check_image_limits(device, info);
  Ref<Buffer> pixels;
  if (buffer != nullptr) {
    pixels = pixels_in_buffer(device, info, *buffer);
  } else if (!device.info.has_native_images) {
    pixels = Buffer::create(device, info.bytes(), /*pinned=*/false);
  }
  std::shared_ptr<Allocation> native = new_backend_image(device, info, pixels.get());
  return Ref<Image>::make(device, info, std::move(pixels), std::move(native));
}

std::string Image::describe() const {
  return format("{} of {} {}", name_of(info.kind), image_size_text(info.kind, info.size), describe_format(info.format));
}

void Image::check_region(const char* what, const Size3& origin, const Size3& size) const {
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (origin[axis] <= info.size[axis] && size[axis] <= info.size[axis] - origin[axis]) continue;
    fail(Status::invalid_argument, "{} of {} pixels at ({}, {}, {}) does not fit in an {} on {}", what,
         image_size_text(ImageKind::image_3d, size), origin[0], origin[1], origin[2], describe(), device().id);
  }
}

Sampler::Sampler(Device& device, bool normalized, uint32_t addressing, uint32_t filter)
    : Object(kKind, &device), is_normalized(normalized), addressing_(addressing), filter_(filter) {
  if (addressing >= std::size(kAddressingModes)) {
    fail(Status::invalid_argument, "`addressing` is {}, which is not a GPUSHIM_ADDRESSING_ constant", addressing);
  }
  if (filter >= std::size(kFilterModes)) {
    fail(Status::invalid_argument, "`filter` is {}, which is not a GPUSHIM_FILTER_ constant", filter);
  }
  const SamplerMode& mode = kAddressingModes[addressing];
  if (!normalized && (mode.bits == cross::kAddressRepeat || mode.bits == cross::kAddressMirroredRepeat)) {
    fail(Status::invalid_argument, "a sampler with {} addressing needs normalised coordinates", mode.name);
  }
  require_images(device);
  const uint64_t bits =
      (normalized ? uint64_t{cross::kNormalizedCoordinates} : 0) | mode.bits | kFilterModes[filter].bits;
  handle = device.run([&] { return device.native.sampler(bits); });
}

std::string Sampler::describe() const {
  return format("sampler_t of {} coordinates, {}, {}", is_normalized ? "normalised" : "pixel",
                kAddressingModes[addressing_].name, kFilterModes[filter_].name);
}

}  // namespace shim::runtime
