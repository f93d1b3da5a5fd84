// The image functions of OpenCL C, for every kind of image and every access qualifier.

// Calls `define` for each kind, with: its type; the width of its coordinates; how many of those are addressed by a
// sampler; and how many there are with the layer.
#define EACH_SAMPLED_KIND(define, ...)                                                                   \
  define(__VA_ARGS__, image1d_t, , 1, 1) define(__VA_ARGS__, image1d_array_t, 2, 1, 2)                   \
  define(__VA_ARGS__, image2d_t, 2, 2, 2) define(__VA_ARGS__, image2d_array_t, 4, 2, 3) \
  define(__VA_ARGS__, image3d_t, 4, 3, 3)
#define EACH_KIND(define, ...) EACH_SAMPLED_KIND(define, __VA_ARGS__) define(__VA_ARGS__, image1d_buffer_t, , 1, 1)

// Coordinates of each width, as three.
#define XYZ(T, n, at) XYZ_##n(T, at)
#define XYZ_(T, at) (T##3)(at, 0, 0)
#define XYZ_2(T, at) (T##3)(at, 0)
#define XYZ_4(T, at) at.xyz

// Calls `define` for each type of colour, with: the suffix of its functions; its type; the type in which it is loaded and
// stored; and the type of pixel.
#define EACH_PLAIN_COLOR(each, define, ...)                                                 \
  each(define, __VA_ARGS__, f, float, float, REAL) each(define, __VA_ARGS__, i, int, int, SIGNED) \
  each(define, __VA_ARGS__, ui, uint, uint, UNSIGNED)
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define EACH_COLOR(each, define, ...) \
  EACH_PLAIN_COLOR(each, define, __VA_ARGS__) each(define, __VA_ARGS__, h, half, float, REAL)
#else
#define EACH_COLOR EACH_PLAIN_COLOR
#endif

#define BITS(sampler) ((uint)__builtin_astype(sampler, size_t))

// A read outside the image is undefined if there is no sampler. Here it gives the nearest pixel.
#define READ(access, suffix, T, Stored, type, kind, n, axes, lanes)                                \
  BUILTIN T##4 read_image##suffix(access kind handle, int##n at) {                                 \
    descriptor image = DESCRIPTOR(handle, type);                                                   \
    return CAST(T, 4, as_##Stored##4(LOAD(type, image, clamped_index(image, XYZ(int, n, at), lanes)))); \
  }

// Linear filtering is undefined for integer coordinates and integer pixels, which here get the nearest pixel.
#define SAMPLE(access, suffix, T, Stored, type, kind, n, axes, lanes)                                       \
  INTERNAL T##4 sample##suffix(access kind handle, uint sampler, int3 at) {                                 \
    descriptor image = DESCRIPTOR(handle, type);                                                            \
    uint4 color = LOAD(type, image, clamped_index(image, at, lanes));                                      \
    return CAST(T, 4, as_##Stored##4(or_border(color, image, sampler, at, axes)));                          \
  }                                                                                                         \
  BUILTIN T##4 read_image##suffix(access kind handle, sampler_t sampler, int##n at) {                       \
    return sample##suffix(handle, BITS(sampler), XYZ(int, n, at));                                          \
  }                                                                                                         \
  BUILTIN T##4 read_image##suffix(access kind handle, sampler_t sampler, float##n at) {                     \
    descriptor image = DESCRIPTOR(handle, type);                                                            \
    if (type == REAL && (BITS(sampler) & CLK_FILTER_LINEAR) != 0) {                                         \
      return CAST(T, 4, linear(image, BITS(sampler), XYZ(float, n, at), axes, lanes));                      \
    }                                                                                                       \
    return sample##suffix(handle, BITS(sampler), nearest(image, BITS(sampler), XYZ(float, n, at), axes));   \
  }

// A write outside the image is undefined. Here it is dropped, as on a GPU.
#define WRITE(access, suffix, T, Stored, type, kind, n, axes, lanes)                            \
  BUILTIN void write_image##suffix(access kind handle, int##n at, T##4 color) {                 \
    descriptor image = DESCRIPTOR(handle, type);                                                \
    int3 position = XYZ(int, n, at);                                                            \
    if (!is_inside(image, position, lanes)) return;                                             \
    STORE(type, image, index_of(image, position), as_uint4(CAST(Stored, 4, color)));           \
  }

#define QUERY(T, name, Image, value)             \
  BUILTIN T get_image_##name(Image handle) {     \
    descriptor image = DESCRIPTOR(handle, ANY);  \
    return value;                                \
  }
#define QUERIES_OF_ANY_KIND(access, kind, ...)                      \
  QUERY(int, width, access kind, SIZE(image).x)                     \
  QUERY(int, channel_order, access kind, ORDER(FORMAT(image)))      \
  QUERY(int, channel_data_type, access kind, TYPE(FORMAT(image)))
#define QUERIES(access)                                                   \
  EACH_KIND(QUERIES_OF_ANY_KIND, access)                                  \
  QUERY(int, height, access image2d_t, SIZE(image).y)                     \
  QUERY(int, height, access image2d_array_t, SIZE(image).y)               \
  QUERY(int, height, access image3d_t, SIZE(image).y)                     \
  QUERY(int, depth, access image3d_t, SIZE(image).z)                      \
  QUERY(int2, dim, access image2d_t, SIZE(image).xy)                      \
  QUERY(int2, dim, access image2d_array_t, SIZE(image).xy)                \
  QUERY(int4, dim, access image3d_t, (int4)(SIZE(image), 0))              \
  QUERY(size_t, array_size, access image1d_array_t, SIZE(image).y)        \
  QUERY(size_t, array_size, access image2d_array_t, SIZE(image).z)

EACH_COLOR(EACH_KIND, READ, read_only)
EACH_COLOR(EACH_SAMPLED_KIND, SAMPLE, read_only)
EACH_COLOR(EACH_KIND, WRITE, write_only)
QUERIES(read_only)
QUERIES(write_only)
#if __OPENCL_C_VERSION__ >= 200
EACH_COLOR(EACH_KIND, READ, read_write)
EACH_COLOR(EACH_KIND, WRITE, read_write)
QUERIES(read_write)
#endif
