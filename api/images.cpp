// Images, samplers and rectangular copies, and their steps in a graph.
#include "api/boundary.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/graph/region_steps.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::runtime;

namespace {

static_assert(int(ImageKind::image_1d) == GPUSHIM_IMAGE_1D &&
              int(ImageKind::image_1d_buffer) == GPUSHIM_IMAGE_1D_BUFFER &&
              int(ImageKind::image_1d_array) == GPUSHIM_IMAGE_1D_ARRAY &&
              int(ImageKind::image_2d) == GPUSHIM_IMAGE_2D &&
              int(ImageKind::image_2d_array) == GPUSHIM_IMAGE_2D_ARRAY && int(ImageKind::image_3d) == GPUSHIM_IMAGE_3D);
static_assert(int(ImageAccess::read_only) == GPUSHIM_READ && int(ImageAccess::write_only) == GPUSHIM_WRITE);
static_assert(int(Type::image) == GPUSHIM_IMAGE && int(Type::sampler) == GPUSHIM_SAMPLER);

Size3 size3_of(const uint64_t* values) { return {values[0], values[1], values[2]}; }

CopyEnd copy_end_of(const gpushim_copy_end* given, const char* name) {
  const gpushim_copy_end& end = input(given, name);
  const int count = int(end.image != nullptr) + int(end.buffer != nullptr) + int(end.memory != nullptr);
  if (count != 1) {
    fail(Status::invalid_argument, "`{}` must have exactly one of image, buffer and memory, and has {}", name, count);
  }
  return {optional_object<Image>(end.image, "image"),
          optional_object<Buffer>(end.buffer, "buffer"),
          end.memory,
          size3_of(end.origin),
          end.row_pitch,
          end.slice_pitch};
}

// The host's end of a write or a read of the whole image.
CopyEnd whole_image_in_memory(const Image& image, const void* data, uint64_t size) {
  if (size != image.info.bytes()) {
    fail(Status::invalid_argument, "`size` is {} bytes, and an {} has {}", size, image.describe(), image.info.bytes());
  }
  return {.memory = required(data, "data")};
}

ImageFill image_fill_of(const Image& image, const uint64_t* origin, const uint64_t* size, const double* color) {
  const Size3 start = origin != nullptr ? size3_of(origin) : Size3{};
  Size3 rest = image.info.size;
  for (size_t axis = 0; axis < rest.size(); ++axis) {
    // An origin that is outside the image leaves one pixel, so that it is refused.
    rest[axis] = start[axis] < rest[axis] ? rest[axis] - start[axis] : 1;
  }
  required(color, "color");
  return {image, start, size != nullptr ? size3_of(size) : rest, {color[0], color[1], color[2], color[3]}};
}

}  // namespace

gpushim_status gpushim_image_create(gpushim_device* device, const gpushim_image_info* info, gpushim_image** image) {
  return guarded_create(image, [&] {
    const gpushim_image_info& given = input(info, "info");
    check_flags(given.access, GPUSHIM_READ | GPUSHIM_WRITE, "an image's access");
    const backend::ImageInfo wanted{
        ImageKind(given.kind), {given.order, given.channel_type}, size3_of(given.size), ImageAccess(given.access), 0};
    return Image::create(object<Device>(device, "device"), wanted, optional_object<Buffer>(given.buffer, "buffer"));
  });
}

gpushim_status gpushim_image_describe(gpushim_image* image, gpushim_image_info* info) {
  return guarded([&] {
    gpushim_image_info& result = output(info, "info");
    const backend::ImageInfo& found = object<Image>(image, "image").info;
    result.kind = uint32_t(found.kind);
    result.order = found.format.order;
    result.channel_type = found.format.channel_type;
    std::copy(found.size.begin(), found.size.end(), result.size);
    result.access = uint32_t(found.access);
    result.pixel_size = uint32_t(found.pixel_size);
  });
}

gpushim_status gpushim_image_write(gpushim_queue* queue, gpushim_image* image, const void* data, uint64_t size) {
  return guarded([&] {
    const Image& to = object<Image>(image, "image");
    copy_region(optional_object<Queue>(queue, "queue"),
                check_region_copy({.image = &to}, whole_image_in_memory(to, data, size), to.info.size));
  });
}

gpushim_status gpushim_image_read(gpushim_queue* queue, gpushim_image* image, void* data, uint64_t size) {
  return guarded([&] {
    const Image& from = object<Image>(image, "image");
    copy_region(optional_object<Queue>(queue, "queue"),
                check_region_copy(whole_image_in_memory(from, data, size), {.image = &from}, from.info.size));
  });
}

gpushim_status gpushim_image_fill(gpushim_queue* queue, gpushim_image* image, const uint64_t origin[3],
                                  const uint64_t size[3], const double color[4]) {
  return guarded([&] {
    image_fill_of(object<Image>(image, "image"), origin, size, color).run(optional_object<Queue>(queue, "queue"));
  });
}

gpushim_status gpushim_sampler_create(gpushim_device* device, uint32_t normalized, uint32_t addressing, uint32_t filter,
                                      gpushim_sampler** sampler) {
  return guarded_create(sampler, [&] {
    return Ref<Sampler>::make(object<Device>(device, "device"), normalized != 0, addressing, filter);
  });
}

gpushim_status gpushim_copy_region(gpushim_queue* queue, const gpushim_copy_end* to, const gpushim_copy_end* from,
                                   const uint64_t size[3]) {
  return guarded([&] {
    const CopyEnd destination = copy_end_of(to, "to"), source = copy_end_of(from, "from");
    const RegionCopy copy = check_region_copy(destination, source, size3_of(required(size, "size")));
    copy_region(optional_object<Queue>(queue, "queue"), copy);
  });
}

gpushim_status gpushim_graph_copy_region(gpushim_graph* graph, const gpushim_copy_end* to, const gpushim_copy_end* from,
                                         const uint64_t size[3], uint32_t* step) {
  return guarded([&] {
    auto& found = object<Graph>(graph, "graph");
    required(step, "step");
    const CopyEnd destination = copy_end_of(to, "to"), source = copy_end_of(from, "from");
    const Size3 region = size3_of(required(size, "size"));
    *step = found.set(*step, std::make_shared<RegionCopyStep>(found.device(), destination, source, region));
  });
}

gpushim_status gpushim_graph_fill_image(gpushim_graph* graph, gpushim_image* image, const uint64_t origin[3],
                                        const uint64_t size[3], const double color[4], uint32_t* step) {
  return guarded([&] {
    auto& found = object<Graph>(graph, "graph");
    required(step, "step");
    const Image& filled = object<Image>(image, "image");
    *step = found.set(
        *step, std::make_shared<ImageFillStep>(found.device(), filled, image_fill_of(filled, origin, size, color)));
  });
}
