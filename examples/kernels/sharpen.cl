// An unsharp mask: it adds to each pixel `amount` times its difference from a blurred picture.
constant sampler_t kLinear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void sharpen(read_only image2d_t in, write_only image2d_t out, float amount) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  // A linear read at a pixel's corner is the mean of four pixels. So four such reads make a 3 x 3 Gaussian blur.
  float4 blurred = 0;
  for (int corner = 0; corner < 4; ++corner) {
    blurred += read_imagef(in, kLinear, convert_float2(at + (int2)(corner % 2, corner / 2))) / 4;
  }
  float4 pixel = read_imagef(in, at);
  write_imagef(out, at, pixel + amount * (pixel - blurred));
}
