// Kernels for test_image_language.py.
constant sampler_t kEdge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__attribute__((noinline)) float4 fetch(read_only image2d_t image, sampler_t sampler, int x, int y) {
  return read_imagef(image, sampler, (int2)(x, y));
}

// Adds each row to its mirror image.
kernel void mirror(read_only image2d_t picture, write_only image2d_t out, sampler_t sampler) {
  local float4 row[16];
  int x = get_local_id(0), y = get_global_id(1);
  row[get_image_width(picture) - 1 - x] = fetch(picture, sampler, x, y);
  barrier(CLK_LOCAL_MEM_FENCE);
  write_imagef(out, (int2)(x, y), row[x] + fetch(picture, sampler, x, y));
}

// The optimiser can merge the two reads into one, of an image that is chosen at run time.
kernel void choose(read_only image2d_t even, read_only image2d_t odd, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, at.x % 2 == 0 ? read_imagef(even, kEdge, at) : read_imagef(odd, kEdge, at));
}

kernel void first_red(read_only image2d_t image, global float* red) {
  bool has_integers = get_image_channel_data_type(image) == CLK_UNSIGNED_INT8;
  *red = has_integers ? read_imageui(image, kEdge, (int2)0).x : read_imagef(image, kEdge, (int2)0).x;
}
