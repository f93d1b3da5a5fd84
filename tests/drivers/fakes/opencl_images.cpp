// The fake OpenCL vendor's images, samplers and rectangular copies. It holds a caller to the specification's rules.
#include <array>
#include <cstring>
#include <vector>

#include "opencl.hpp"

struct _cl_sampler : fake::opencl::Object {};  // NOLINT(bugprone-reserved-identifier): OpenCL's name

namespace fake::opencl {
namespace {

using Triple = std::array<size_t, 3>;

// Where a region lies in memory. `end` is null for host memory.
struct Layout {
  char* start;
  size_t row_pitch, slice_pitch;
  const char* end = nullptr;
};

void copy_rows(const Layout& to, const Layout& from, const Triple& size) {
  for (const Layout& one : {to, from}) {
    const char* last_row = one.start + (size[2] - 1) * one.slice_pitch + (size[1] - 1) * one.row_pitch;
    if (one.end != nullptr && last_row + size[0] > one.end) abort_on_misuse("the region is outside the buffer");
    if (one.row_pitch < size[0]) abort_on_misuse("a row pitch is too small");
  }
  for (size_t z = 0; z < size[2]; ++z) {
    for (size_t y = 0; y < size[1]; ++y) {
      std::memcpy(to.start + z * to.slice_pitch + y * to.row_pitch,
                  from.start + z * from.slice_pitch + y * from.row_pitch, size[0]);
    }
  }
}

Layout in_rectangle(const void* base, const size_t* origin, const size_t* region, size_t row_pitch,
                    size_t slice_pitch) {
  if (slice_pitch < row_pitch * region[1] || slice_pitch % row_pitch != 0) abort_on_misuse("a slice pitch is wrong");
  char* start = static_cast<char*>(const_cast<void*>(base));
  return {start + origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch, row_pitch, slice_pitch};
}

Layout in_buffer(cl_mem buffer, const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch) {
  Layout layout = in_rectangle(buffer->data, origin, region, row_pitch, slice_pitch);
  layout.end = buffer->data + buffer->size;
  return layout;
}

Triple bytes_of(cl_mem image, const size_t* region) { return {region[0] * image->pixel_size, region[1], region[2]}; }

Layout in_image(cl_mem image, const size_t* origin, const size_t* region) {
  for (size_t axis = 0; axis < 3; ++axis) {
    if (region[axis] == 0 || origin[axis] + region[axis] > image->image_size[axis])
      abort_on_misuse("the region is outside the image");
  }
  const size_t row_pitch = image->image_size[0] * image->pixel_size;
  return in_buffer(image, bytes_of(image, origin).data(), region, row_pitch, row_pitch * image->image_size[1]);
}

// The buffer's end of a copy with an image, which has no padding.
Layout packed_in(cl_mem buffer, size_t offset, const Triple& size) {
  return in_buffer(buffer, Triple{offset}.data(), size.data(), size[0], size[0] * size[1]);
}

// The host's end of a read or a write of an image.
Layout on_host(cl_mem image, const void* pointer, size_t row_pitch, size_t slice_pitch) {
  const bool is_flat = image->type == CL_MEM_OBJECT_IMAGE1D || image->type == CL_MEM_OBJECT_IMAGE2D;
  if (is_flat && slice_pitch != 0) abort_on_misuse("that image has no slices");
  const bool has_layers_as_rows = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  return {static_cast<char*>(const_cast<void*>(pointer)), has_layers_as_rows ? slice_pitch : row_pitch, slice_pitch};
}

// Only RGBA, as the specification's least, and of that only three channel types.
constexpr std::array<cl_image_format, 3> kFormats{
    {{CL_RGBA, CL_UNORM_INT8}, {CL_RGBA, CL_UNSIGNED_INT8}, {CL_RGBA, CL_FLOAT}}};

cl_int clGetSupportedImageFormats(cl_context, cl_mem_flags, cl_mem_object_type, cl_uint capacity,
                                  cl_image_format* formats, cl_uint* count) {
  return call(__func__, [&] {
    for (size_t index = 0; index < capacity && index < kFormats.size(); ++index) formats[index] = kFormats[index];
    if (count != nullptr) *count = kFormats.size();
    return CL_SUCCESS;
  });
}

cl_mem clCreateImage(cl_context context, cl_mem_flags, const cl_image_format* format, const cl_image_desc* shape, void*,
                     cl_int* status) {
  return create<_cl_mem>(__func__, status, [&](_cl_mem& image) {
    image.context = context;
    image.type = shape->image_type;
    image.pixel_size = format->image_channel_data_type == CL_FLOAT ? 16 : 4;
    image.image_size = {shape->image_width, 1, 1};
    if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) image.image_size[1] = shape->image_array_size;
    if (shape->image_height != 0) image.image_size[1] = shape->image_height;
    if (image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) image.image_size[2] = shape->image_array_size;
    if (image.type == CL_MEM_OBJECT_IMAGE3D) image.image_size[2] = shape->image_depth;
    image.size = image.pixel_size * image.image_size[0] * image.image_size[1] * image.image_size[2];
    if (shape->buffer != nullptr) {
      image.whole = shape->buffer->whole;
      image.data = shape->buffer->data;
      return image.size <= shape->buffer->size ? CL_SUCCESS : CL_INVALID_IMAGE_DESCRIPTOR;
    }
    image.whole.reset(new char[image.size], std::default_delete<char[]>());
    image.data = image.whole.get();
    return CL_SUCCESS;
  });
}

cl_sampler clCreateSampler(cl_context, cl_bool, cl_addressing_mode, cl_filter_mode, cl_int* status) {
  return create<_cl_sampler>(__func__, status);
}

cl_int clEnqueueReadBufferRect(cl_command_queue, cl_mem buffer, cl_bool, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void* to, cl_uint, const cl_event*,
                               cl_event* event) {
  return enqueue(__func__, event, [&] {
    copy_rows(in_rectangle(to, host_origin, region, host_row_pitch, host_slice_pitch),
              in_buffer(buffer, origin, region, row_pitch, slice_pitch), {region[0], region[1], region[2]});
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue, cl_mem buffer, cl_bool, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void* from, cl_uint,
                                const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] {
    copy_rows(in_buffer(buffer, origin, region, row_pitch, slice_pitch),
              in_rectangle(from, host_origin, region, host_row_pitch, host_slice_pitch),
              {region[0], region[1], region[2]});
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue, cl_mem from, cl_mem to, const size_t* from_origin,
                               const size_t* to_origin, const size_t* region, size_t from_row_pitch,
                               size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, cl_uint,
                               const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] {
    if (from == to && from_row_pitch != to_row_pitch) abort_on_misuse("one buffer has two pitches");
    copy_rows(in_buffer(to, to_origin, region, to_row_pitch, to_slice_pitch),
              in_buffer(from, from_origin, region, from_row_pitch, from_slice_pitch),
              {region[0], region[1], region[2]});
  });
}

cl_int clEnqueueReadImage(cl_command_queue, cl_mem image, cl_bool, const size_t* origin, const size_t* region,
                          size_t row_pitch, size_t slice_pitch, void* to, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] {
    copy_rows(on_host(image, to, row_pitch, slice_pitch), in_image(image, origin, region), bytes_of(image, region));
  });
}

cl_int clEnqueueWriteImage(cl_command_queue, cl_mem image, cl_bool, const size_t* origin, const size_t* region,
                           size_t row_pitch, size_t slice_pitch, const void* from, cl_uint, const cl_event*,
                           cl_event* event) {
  return enqueue(__func__, event, [&] {
    copy_rows(in_image(image, origin, region), on_host(image, from, row_pitch, slice_pitch), bytes_of(image, region));
  });
}

cl_int clEnqueueCopyImage(cl_command_queue, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                          const size_t* region, cl_uint, const cl_event*, cl_event* event) {
  return enqueue(__func__, event, [&] {
    copy_rows(in_image(to, to_origin, region), in_image(from, from_origin, region), bytes_of(from, region));
  });
}

bool nvidia_refuses(cl_mem image, const size_t* origin, const size_t* region) {
  return imitates("nvidia") && image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && origin[1] + region[1] > 1;
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue, cl_mem image, cl_mem buffer, const size_t* origin,
                                  const size_t* region, size_t offset, cl_uint, const cl_event*, cl_event* event) {
  if (nvidia_refuses(image, origin, region)) return CL_INVALID_VALUE;
  const Triple size = bytes_of(image, region);
  return enqueue(__func__, event,
                 [&] { copy_rows(packed_in(buffer, offset, size), in_image(image, origin, region), size); });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                                  const size_t* region, cl_uint, const cl_event*, cl_event* event) {
  if (nvidia_refuses(image, origin, region)) return CL_INVALID_VALUE;
  const Triple size = bytes_of(image, region);
  return enqueue(__func__, event,
                 [&] { copy_rows(in_image(image, origin, region), packed_in(buffer, offset, size), size); });
}

}  // namespace

void list_image_functions(const FunctionSink& add) {
  FAKE_LIST(clGetSupportedImageFormats);
  FAKE_LIST(clCreateImage);
  FAKE_LIST(clCreateSampler);
  FAKE_LIST(clEnqueueReadBufferRect);
  FAKE_LIST(clEnqueueWriteBufferRect);
  FAKE_LIST(clEnqueueCopyBufferRect);
  FAKE_LIST(clEnqueueReadImage);
  FAKE_LIST(clEnqueueWriteImage);
  FAKE_LIST(clEnqueueCopyImage);
  FAKE_LIST(clEnqueueCopyImageToBuffer);
  FAKE_LIST(clEnqueueCopyBufferToImage);
}

}  // namespace fake::opencl
