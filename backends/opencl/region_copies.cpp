#include "backends/opencl/region_copies.hpp"

#include <algorithm>
#include <array>

#include "backends/opencl/images.hpp"

namespace shim::opencl {
namespace {

using backend::RegionEnd;
using Triple = std::array<size_t, 3>;

Triple triple_of(const Size3& sizes) { return {sizes[0], sizes[1], sizes[2]}; }

void* host_address_of(const RegionEnd& end) { return reinterpret_cast<void*>(end.offset); }

// OpenCL wants 0 for an image that has no slices, and takes the pitch of a 1-D array's layers as a slice pitch.
size_t host_slice_pitch_for(ImageKind kind, const RegionEnd& host) {
  if (kind == ImageKind::image_1d_array) return host.row_pitch;
  return kind == ImageKind::image_2d_array || kind == ImageKind::image_3d ? host.slice_pitch : 0;
}

void enqueue_image_region(const Platform& cl, cl_command_queue queue, const backend::RegionCopy& copy, cl_bool wait) {
  const RegionEnd &to = copy.to, &from = copy.from;
  const Triple to_origin = triple_of(to.origin), from_origin = triple_of(from.origin);
  const Triple region{copy.size[0] / copy.pixel_size, copy.size[1], copy.size[2]};
  if (from.memory == nullptr) {
    call(require_function(cl.clEnqueueWriteImage), queue, mem_of(to.memory), wait, to_origin.data(), region.data(),
         from.row_pitch, host_slice_pitch_for(to.native_image, from), host_address_of(from), 0U, nullptr, nullptr);
  } else if (to.memory == nullptr) {
    call(require_function(cl.clEnqueueReadImage), queue, mem_of(from.memory), wait, from_origin.data(), region.data(),
         to.row_pitch, host_slice_pitch_for(from.native_image, to), host_address_of(to), 0U, nullptr, nullptr);
  } else if (!from.is_native_image()) {
    call(require_function(cl.clEnqueueCopyBufferToImage), queue, mem_of(from.memory), mem_of(to.memory), from.offset,
         to_origin.data(), region.data(), 0U, nullptr, nullptr);
  } else if (!to.is_native_image()) {
    call(require_function(cl.clEnqueueCopyImageToBuffer), queue, mem_of(from.memory), mem_of(to.memory),
         from_origin.data(), region.data(), to.offset, 0U, nullptr, nullptr);
  } else {
    call(require_function(cl.clEnqueueCopyImage), queue, mem_of(from.memory), mem_of(to.memory), from_origin.data(),
         to_origin.data(), region.data(), 0U, nullptr, nullptr);
  }
}

// NVIDIA's driver refuses a copy between a buffer and any layer of a 1-D array but the first. It does copy between a
// layer and a 2-D image, so each layer goes by way of one.
void enqueue_layers_by_way_of_an_image(const Context& context, cl_command_queue queue,
                                       const backend::RegionCopy& copy) {
  const Platform& cl = context.cl;
  const bool is_upload = copy.to.is_native_image();
  const RegionEnd& array = is_upload ? copy.to : copy.from;
  const RegionEnd& buffer = is_upload ? copy.from : copy.to;
  const Triple zeros{}, row{copy.size[0] / copy.pixel_size, 1, 1};
  const Owned<cl_mem> between = new_one_row_image(context, *array.memory, row[0]);  // queued work keeps it alive
  for (uint64_t layer = 0; layer < copy.size[1]; ++layer) {
    const Triple origin{array.origin[0], array.origin[1] + layer, 0};
    const size_t offset = buffer.offset + layer * copy.size[0];
    if (is_upload) {
      call(require_function(cl.clEnqueueCopyBufferToImage), queue, mem_of(buffer.memory), between.get(), offset,
           zeros.data(), row.data(), 0U, nullptr, nullptr);
      call(require_function(cl.clEnqueueCopyImage), queue, between.get(), mem_of(array.memory), zeros.data(),
           origin.data(), row.data(), 0U, nullptr, nullptr);
    } else {
      call(require_function(cl.clEnqueueCopyImage), queue, mem_of(array.memory), between.get(), origin.data(),
           zeros.data(), row.data(), 0U, nullptr, nullptr);
      call(require_function(cl.clEnqueueCopyImageToBuffer), queue, between.get(), mem_of(buffer.memory), zeros.data(),
           row.data(), offset, 0U, nullptr, nullptr);
    }
  }
}

bool are_1d_array_and_buffer(const RegionEnd& first, const RegionEnd& second) {
  return first.native_image == ImageKind::image_1d_array && second.memory != nullptr && !second.is_native_image();
}

// Just past the region's last byte: from the start of the buffer, or for host memory from the region's own start.
uint64_t reach_of(const RegionEnd& end, const Size3& size) {
  return (end.memory != nullptr ? end.offset : 0) + (size[2] - 1) * end.slice_pitch + (size[1] - 1) * end.row_pitch +
         size[0];
}

bool suits_rectangle_commands(const Context& context, const backend::RegionCopy& copy) {
  const Platform& cl = context.cl;
  const RegionEnd &to = copy.to, &from = copy.from;
  if (copy.row_count() == 1) return false;
  if (!cl.clEnqueueReadBufferRect || !cl.clEnqueueWriteBufferRect || !cl.clEnqueueCopyBufferRect) return false;
  // Within one buffer, OpenCL allows only one pair of pitches.
  if (to.memory == from.memory && (to.row_pitch != from.row_pitch || to.slice_pitch != from.slice_pitch)) return false;
  // NVIDIA's driver counts in 32 bits in its plain copies and fills, so it is given no more here.
  return !context.is_nvidia || std::max(reach_of(to, copy.size), reach_of(from, copy.size)) <= INT32_MAX;
}

// Some drivers refuse a first coordinate that is larger than the pitch.
Triple origin_in_buffer(const RegionEnd& end) {
  if (end.memory == nullptr) return {};
  return {end.offset % end.row_pitch, end.offset % end.slice_pitch / end.row_pitch, end.offset / end.slice_pitch};
}

bool try_enqueue_rectangle(const Platform& cl, cl_command_queue queue, const backend::RegionCopy& copy, cl_bool wait) {
  const RegionEnd &to = copy.to, &from = copy.from;
  const Triple to_origin = origin_in_buffer(to), from_origin = origin_in_buffer(from), region = triple_of(copy.size);
  if (from.memory == nullptr) {
    call(cl.clEnqueueWriteBufferRect, queue, mem_of(to.memory), wait, to_origin.data(), from_origin.data(),
         region.data(), to.row_pitch, to.slice_pitch, from.row_pitch, from.slice_pitch, host_address_of(from), 0U,
         nullptr, nullptr);
    return true;
  }
  if (to.memory == nullptr) {
    call(cl.clEnqueueReadBufferRect, queue, mem_of(from.memory), wait, from_origin.data(), to_origin.data(),
         region.data(), from.row_pitch, from.slice_pitch, to.row_pitch, to.slice_pitch, host_address_of(to), 0U,
         nullptr, nullptr);
    return true;
  }
  const cl_int status = cl.clEnqueueCopyBufferRect(queue, mem_of(from.memory), mem_of(to.memory), from_origin.data(),
                                                   to_origin.data(), region.data(), from.row_pitch, from.slice_pitch,
                                                   to.row_pitch, to.slice_pitch, 0, nullptr, nullptr);
  // A driver's test for overlap may be coarser than the runtime's, which is exact.
  if (status != CL_SUCCESS && status != CL_MEM_COPY_OVERLAP) throw error_of(status, "clEnqueueCopyBufferRect");
  return status == CL_SUCCESS;
}

}  // namespace

bool try_enqueue_region(const Context& context, cl_command_queue queue, const backend::RegionCopy& copy, bool wait) {
  if (context.is_nvidia &&
      (are_1d_array_and_buffer(copy.to, copy.from) || are_1d_array_and_buffer(copy.from, copy.to))) {
    enqueue_layers_by_way_of_an_image(context, queue, copy);
    return true;
  }
  if (copy.to.is_native_image() || copy.from.is_native_image()) {
    enqueue_image_region(context.cl, queue, copy, cl_bool(wait));
    return true;
  }
  return suits_rectangle_commands(context, copy) && try_enqueue_rectangle(context.cl, queue, copy, cl_bool(wait));
}

}  // namespace shim::opencl
