// Image kernels as photo and video tools write them.
constant sampler_t kEdge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t kBilinear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

int2 position(void) { return (int2)(get_global_id(0), get_global_id(1)); }

// A 5 x 5 Gaussian blur.
kernel void blur(read_only image2d_t in, write_only image2d_t out) {
  const float weights[5] = {1 / 16.0f, 4 / 16.0f, 6 / 16.0f, 4 / 16.0f, 1 / 16.0f};
  int2 at = position();
  float4 sum = 0;
  for (int y = -2; y <= 2; ++y) {
    for (int x = -2; x <= 2; ++x) sum += weights[y + 2] * weights[x + 2] * read_imagef(in, kEdge, at + (int2)(x, y));
  }
  write_imagef(out, at, sum);
}

// One pass of a separable blur, whose radius is known only at run time.
kernel void blur_columns(read_only image2d_t in, write_only image2d_t out, constant float* weights, int radius) {
  int2 at = position();
  float4 sum = 0;
  for (int y = -radius; y <= radius; ++y) sum += weights[y + radius] * read_imagef(in, kEdge, at + (int2)(0, y));
  write_imagef(out, at, sum);
}

kernel void resize(read_only image2d_t in, write_only image2d_t out) {
  int2 at = position();
  float2 centre = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(out));
  write_imagef(out, at, read_imagef(in, kBilinear, centre));
}

// Turns the picture about its centre. `turn` is the cosine and the sine.
kernel void rotate_picture(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, float2 turn) {
  int2 at = position();
  float2 middle = 0.5f * convert_float2(get_image_dim(in));
  float2 offset = convert_float2(at) + 0.5f - middle;
  float2 source = middle + (float2)(dot(offset, turn), dot(offset, (float2)(-turn.y, turn.x)));
  write_imagef(out, at, read_imagef(in, sampler, source));
}

// A video frame, with its chroma at half the size, to RGBA by BT.709.
kernel void nv12_to_rgba(read_only image2d_t luma, read_only image2d_t chroma, write_only image2d_t out) {
  int2 at = position();
  float y = 1.164f * (read_imagef(luma, kEdge, at).x - 16 / 255.0f);
  float2 c = read_imagef(chroma, kEdge, at / 2).xy - 0.5f;
  write_imagef(out, at, (float4)(y + 1.793f * c.y, y - 0.213f * c.x - 0.533f * c.y, y + 2.112f * c.x, 1));
}

float lab_curve(float t) { return t > 216 / 24389.0f ? cbrt(t) : (24389 / 27.0f * t + 16) / 116; }

// Linear sRGB to CIELAB.
kernel void rgb_to_lab(read_only image2d_t in, write_only image2d_t out) {
  int2 at = position();
  float4 rgb = read_imagef(in, kEdge, at);
  float x = lab_curve(dot(rgb.xyz, (float3)(0.4339f, 0.3762f, 0.1899f)));
  float y = lab_curve(dot(rgb.xyz, (float3)(0.2126f, 0.7152f, 0.0722f)));
  float z = lab_curve(dot(rgb.xyz, (float3)(0.0177f, 0.1095f, 0.8728f)));
  write_imagef(out, at, (float4)(116 * y - 16, 500 * (x - y), 200 * (y - z), rgb.w));
}

// The strength of the edges in a grey picture.
kernel void sobel(read_only image2d_t in, write_only image2d_t out) {
  int2 at = position();
  float near[3][3];
  for (int y = 0; y < 3; ++y) {
    for (int x = 0; x < 3; ++x) near[y][x] = read_imagef(in, kEdge, at + (int2)(x - 1, y - 1)).x;
  }
  float across = near[0][2] + 2 * near[1][2] + near[2][2] - near[0][0] - 2 * near[1][0] - near[2][0];
  float down = near[2][0] + 2 * near[2][1] + near[2][2] - near[0][0] - 2 * near[0][1] - near[0][2];
  write_imagef(out, at, (float4)sqrt(across * across + down * down));
}

// Colour grading with a 3-D look-up table.
kernel void grade(read_only image2d_t in, write_only image2d_t out, read_only image3d_t table) {
  int2 at = position();
  write_imagef(out, at, read_imagef(table, kBilinear, read_imagef(in, kEdge, at)));
}
