// Kernels whose parameters are images of several kinds, accesses and pixel types.

// Reads the first row, from one pixel left of the image, where the sampler decides what is found.
kernel void sample(read_only image2d_t picture, sampler_t sampler, float scale, global float* row) {
  int x = get_global_id(0);
  row[x] = read_imagef(picture, sampler, (float2)((x - 0.5f) * scale, 0.5f)).x;
}

kernel void scale(read_only image2d_t counts, write_only image2d_t levels, global const float* factor) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(levels, at, convert_float4(read_imageui(counts, at)) * factor[0]);
}

kernel void read_kinds(read_only image1d_t line, read_only image1d_buffer_t linear, read_only image1d_array_t lines,
                      read_only image2d_array_t planes, read_only image3d_t volume, global uint* found) {
  found[0] = read_imageui(line, 2).x;
  found[1] = read_imageui(linear, 3).x;
  found[2] = read_imageui(lines, (int2)(1, 2)).x;
  found[3] = read_imageui(planes, (int4)(1, 2, 1, 0)).x;
  found[4] = read_imageui(volume, (int4)(3, 1, 2, 0)).x;
  found[5] = get_image_width(linear);
  found[6] = get_image_channel_order(linear) == CLK_RGBA && get_image_channel_data_type(linear) == CLK_UNSIGNED_INT8;
}

typedef read_only image2d_t picture_t;
kernel void first_red(picture_t picture, global float* red) { *red = read_imagef(picture, (int2)(0, 0)).x; }

kernel void measure(read_only image2d_t any, global int* width) { *width = get_image_width(any); }
