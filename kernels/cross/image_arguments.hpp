// How an image and a sampler reach a cross-compiled kernel. builtins/images/descriptor.cl is the other side, and the
// code in existing bundles depends on every number here.
#pragma once

#include <cstdint>

namespace shim::cross {

// A PTX entry point takes this by value. On the host, the parameter's 8 bytes hold its address.
//
// The pixels lie in order with no padding, from a multiple of the pixel size. There are at most kMaxImagePixels.
struct ImageDescriptor {
  uint64_t address;
  uint32_t size[3];  // an array's layers are the axis after its last, and an axis that the kind lacks is 1
  uint32_t format;   // cl_channel_order in the high 16 bits, and cl_channel_type in the low ones
  uint64_t reserved;
};
static_assert(sizeof(ImageDescriptor) == 32, "the kernel reads it as <8 x i32>");

// Kernels count pixels in 32 bits. They also hold a coordinate in a float, where it must be exact. That does not apply
// to an image1d_buffer_t, which has no sampler.
inline constexpr uint64_t kMaxImagePixels = UINT32_MAX;
inline constexpr uint64_t kMaxImageAxis = 1 << 20;
inline constexpr uint64_t kMaxBufferImageWidth = INT32_MAX;

// A sampler is an 8-byte number, made of these bits. They are the values of clang's CLK_ macros.
enum SamplerBits : uint64_t {
  kNormalizedCoordinates = 1,
  kAddressNone = 0,
  kAddressClampToEdge = 2,
  kAddressClamp = 4,
  kAddressRepeat = 6,
  kAddressMirroredRepeat = 8,
  kFilterNearest = 0x10,
  kFilterLinear = 0x20
};

}  // namespace shim::cross
