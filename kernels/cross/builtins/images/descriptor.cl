// An image's descriptor, and the properties of its format. ../../image_arguments.hpp is the other side.

// The image's address, its size along three axes, and its format.
typedef uint8 descriptor;
#define PIXELS(image) ((global uchar*)as_ulong(image.s01))
#define SIZE(image) as_int3(image.s234)
#define FORMAT(image) image.s5

#define FORMAT_OF(order, type) (CLK_##order << 16 | CLK_##type)
#define ORDER(format) ((format) >> 16)
#define TYPE(format) ((format)&0xFFFF)

// What a function takes the pixels to be. These are the values of PixelType in kernels/image_parameter.hpp.
enum { ANY = 0, REAL = 1, SIGNED = 2, UNSIGNED = 4 };

// passes::bind_images() replaces this placeholder, and records `pixel_type` for the checks of a launch.
__attribute__((const)) descriptor __gpushim_image(size_t image, uint pixel_type);
#define DESCRIPTOR(image, pixel_type) __gpushim_image((size_t)__builtin_astype(image, global void*), pixel_type)

INTERNAL uint channel_count(uint format) {
  switch (ORDER(format)) {
    case CLK_RGBA:
    case CLK_BGRA:
    case CLK_ARGB: return 4;
    case CLK_RG:
    case CLK_RA: return 2;
    default: return 1;
  }
}

// In bytes.
INTERNAL uint channel_size(uint format) {
  switch (TYPE(format)) {
    case CLK_FLOAT:
    case CLK_SIGNED_INT32:
    case CLK_UNSIGNED_INT32: return 4;
    case CLK_SNORM_INT8:
    case CLK_UNORM_INT8:
    case CLK_SIGNED_INT8:
    case CLK_UNSIGNED_INT8: return 1;
    default: return 2;
  }
}

// The alpha of a format that has none.
INTERNAL uint opaque(uint format) {
  bool is_integer = TYPE(format) >= CLK_SIGNED_INT8 && TYPE(format) <= CLK_UNSIGNED_INT32;
  return is_integer ? 1 : as_uint(1.0f);
}
