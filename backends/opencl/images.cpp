#include "backends/opencl/images.hpp"

#include <algorithm>

#include "backends/opencl/launch/sub_buffers.hpp"
#include "kernels/cross/image_arguments.hpp"
#include "support/trace/trace.hpp"

namespace shim::opencl {
namespace {

// It is made before its cl_mem, so that a failure leaks neither.
class NativeImage final : public backend::Image {
 public:
  NativeImage(backend::MemoryBudget& budget, uint64_t device_bytes) : reservation_(budget, device_bytes) {}

  Owned<cl_mem> view;  // what an image1d_buffer_t is made of, unless it starts where its buffer's cl_mem does
  Owned<cl_mem> image;
  cl_image_format format{};

 private:
  const backend::MemoryBudget::Reservation reservation_;
};

cl_mem_object_type object_type_of(ImageKind kind) {
  switch (kind) {
    case ImageKind::image_1d: return CL_MEM_OBJECT_IMAGE1D;
    case ImageKind::image_1d_buffer: return CL_MEM_OBJECT_IMAGE1D_BUFFER;
    case ImageKind::image_1d_array: return CL_MEM_OBJECT_IMAGE1D_ARRAY;
    case ImageKind::image_2d: return CL_MEM_OBJECT_IMAGE2D;
    case ImageKind::image_2d_array: return CL_MEM_OBJECT_IMAGE2D_ARRAY;
    default: return CL_MEM_OBJECT_IMAGE3D;
  }
}

cl_image_desc image_description_of(const backend::ImageInfo& info) {
  cl_image_desc description{};
  description.image_type = object_type_of(info.kind);
  description.image_width = info.size[0];
  if (info.kind == ImageKind::image_1d_array) {
    description.image_array_size = info.size[1];
  } else if (info.kind != ImageKind::image_1d && info.kind != ImageKind::image_1d_buffer) {
    description.image_height = info.size[1];
  }
  if (info.kind == ImageKind::image_2d_array) description.image_array_size = info.size[2];
  if (info.kind == ImageKind::image_3d) description.image_depth = info.size[2];
  return description;
}

cl_mem_flags access_flags_of(ImageAccess access) {
  if (access == ImageAccess::read_only) return CL_MEM_READ_ONLY;
  return access == ImageAccess::write_only ? CL_MEM_WRITE_ONLY : CL_MEM_READ_WRITE;
}

bool has_image_format(const Context& context, const backend::ImageInfo& info) {
  // PoCL 3 lists these, and reads and writes garbage in them.
  const bool has_one_channel = info.format.order == CL_R || info.format.order == CL_A;
  if (context.is_pocl_3_cpu && has_one_channel && info.format.channel_type == CL_HALF_FLOAT) return false;

  const auto& list = require_function(context.cl.clGetSupportedImageFormats);
  const cl_mem_flags flags = access_flags_of(info.access);
  cl_uint count = 0;
  call(list, context.get(), flags, object_type_of(info.kind), 0U, nullptr, &count);
  std::vector<cl_image_format> formats(count);
  if (count > 0) call(list, context.get(), flags, object_type_of(info.kind), count, formats.data(), nullptr);
  return std::any_of(formats.begin(), formats.end(), [&](const cl_image_format& one) {
    return backend::ImageFormat{one.image_channel_order, one.image_channel_data_type} == info.format;
  });
}

Owned<cl_mem> view_for_image(const Context& context, backend::DeviceAddress pixels, uint64_t size) {
  // PoCL can alias a buffer at any offset. Other drivers need a sub-buffer.
  if (context.is_pocl_cpu) return alias_on_pocl(context, mem_of(pixels.memory), pixels.offset, size);
  if (pixels.offset % context.sub_buffer_alignment != 0) {
    fail(Status::unsupported, "the view for an image must start at a multiple of {} bytes here, and starts at {}",
         context.sub_buffer_alignment, pixels.offset);
  }
  return sub_buffer(context, mem_of(pixels.memory), pixels.offset, size);
}

cl_addressing_mode addressing_mode_of(uint64_t bits) {
  switch (bits & ~(cross::kNormalizedCoordinates | cross::kFilterNearest | cross::kFilterLinear)) {
    case cross::kAddressClampToEdge: return CL_ADDRESS_CLAMP_TO_EDGE;
    case cross::kAddressClamp: return CL_ADDRESS_CLAMP;
    case cross::kAddressRepeat: return CL_ADDRESS_REPEAT;
    case cross::kAddressMirroredRepeat: return CL_ADDRESS_MIRRORED_REPEAT;
    default: return CL_ADDRESS_NONE;
  }
}

}  // namespace

std::unique_ptr<backend::Image> ImageFactory::new_image(const backend::ImageInfo& info, backend::DeviceAddress pixels) {
  if (!has_image_format(context_, info)) return nullptr;
  const uint64_t own_bytes = pixels.memory == nullptr ? info.bytes() : 0;
  auto made = std::make_unique<NativeImage>(budget_, own_bytes);
  context_.require_memory_for_buffer(own_bytes);

  cl_mem_flags flags = access_flags_of(info.access);
  cl_image_desc description = image_description_of(info);
  if (pixels.memory != nullptr) {
    if (pixels.offset != 0) made->view = view_for_image(context_, pixels, info.bytes());
    description.buffer = made->view ? made->view.get() : mem_of(pixels.memory);
  } else if (context_.is_pocl_cpu) {
    flags |= CL_MEM_ALLOC_HOST_PTR;  // as for a buffer, so that PoCL allocates now
  }
  made->format = {info.format.order, info.format.channel_type};
  const Platform& cl = context_.cl;
  made->image = make_owned(
      create(require_function(cl.clCreateImage), context_.get(), flags, &made->format, &description, nullptr),
      cl.clReleaseMemObject);
  made->handle = reinterpret_cast<uint64_t>(made->image.get());
  made->argument = {Type::native, sizeof made->handle, made->handle, {}};
  // The trace cannot read an image's size from the call, and clReleaseMemObject releases any cl_mem as a buffer.
  trace::acquired("OpenCL", "buffer", made->handle, own_bytes, "clCreateImage");
  return made;
}

Owned<cl_mem> new_one_row_image(const Context& context, const backend::Memory& like, uint64_t width) {
  cl_image_desc description{};
  description.image_type = CL_MEM_OBJECT_IMAGE2D;
  description.image_width = width;
  description.image_height = 1;
  const Platform& cl = context.cl;
  return make_owned(create(require_function(cl.clCreateImage), context.get(), cl_mem_flags{CL_MEM_READ_WRITE},
                           &static_cast<const NativeImage&>(like).format, &description, nullptr),
                    cl.clReleaseMemObject);
}

uint64_t ImageFactory::sampler(uint64_t bits) {
  const std::lock_guard lock(samplers_mutex_);
  cl_sampler& kept = samplers_[bits];
  if (kept == nullptr) {
    const cl_bool is_normalized = (bits & cross::kNormalizedCoordinates) != 0 ? CL_TRUE : CL_FALSE;
    const cl_filter_mode filter = (bits & cross::kFilterLinear) != 0 ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    kept = create(require_function(context_.cl.clCreateSampler), context_.get(), is_normalized,
                  addressing_mode_of(bits), filter);
  }
  return reinterpret_cast<uint64_t>(kept);
}

}  // namespace shim::opencl
