// Image kernels for the tests of the bindings and the command.

// Each of these stores the pixels that it reads, in the order of the image's memory.
#define AT(axis) (int)get_global_id(axis)
#define INDEX (AT(0) + get_global_size(0) * (AT(1) + get_global_size(1) * AT(2)))
#define DUMP(kind, type, coordinates) \
  kernel void dump_##kind(read_only type in, global float4* out) { out[INDEX] = read_imagef(in, coordinates); }
DUMP(1d, image1d_t, AT(0))
DUMP(1d_buffer, image1d_buffer_t, AT(0))
DUMP(1d_array, image1d_array_t, (int2)(AT(0), AT(1)))
DUMP(2d, image2d_t, (int2)(AT(0), AT(1)))
DUMP(2d_array, image2d_array_t, (int4)(AT(0), AT(1), AT(2), 0))
DUMP(3d, image3d_t, (int4)(AT(0), AT(1), AT(2), 0))

kernel void dump_integers(read_only image2d_t in, global uint4* out) {
  out[INDEX] = read_imageui(in, (int2)(AT(0), AT(1)));
}

kernel void invert(read_only image2d_t in, write_only image2d_t out) {
  const int2 at = (int2)(AT(0), AT(1));
  write_imagef(out, at, 1 - read_imagef(in, at));
}

kernel void sample(read_only image2d_t in, sampler_t sampler, float x, float y, global float* out) {
  *out = read_imagef(in, sampler, (float2)(x, y)).x;
}
