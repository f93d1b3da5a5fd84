// Addressing and filtering, by the formulas of section 8.2 of the OpenCL 1.2 specification.
//
// Every kind of image is treated as a 3-D one. Its first `axes` axes are addressed and filtered. In an array the next
// axis is the layer, and any other coordinate is 0. The last step before a load always clamps the integer coordinates,
// so that no coordinate can reach outside the image, whatever became of it as a float.

#define ADDRESSING(sampler) ((sampler)&0xE)

// It saturates, and a NaN gives 0. A GPU has one instruction for that.
INTERNAL int floor_to_int(float x) {
#ifdef GPUSHIM_PTX
  return __nvvm_f2i_rm(x);
#else
  return convert_int_sat_rtn(x);
#endif
}

// `lanes` is the number of axes, with the layer's.
INTERNAL bool is_inside(descriptor image, int3 at, int lanes) {
  uint3 position = as_uint3(at), size = as_uint3(SIZE(image));
  return (position.x < size.x) & (lanes < 2 | position.y < size.y) & (lanes < 3 | position.z < size.z);
}

INTERNAL uint index_of(descriptor image, int3 at) {
  return (uint)at.x + (uint)SIZE(image).x * ((uint)at.y + (uint)SIZE(image).y * (uint)at.z);
}

INTERNAL uint clamped_index(descriptor image, int3 at, int lanes) {
  int3 inside = __builtin_elementwise_max(__builtin_elementwise_min(at, SIZE(image) - 1), (int3)0);
  return index_of(image, (int3)(inside.x, lanes < 2 ? 0 : inside.y, lanes < 3 ? 0 : inside.z));
}

// `color` is that of the nearest pixel.
INTERNAL uint4 or_border(uint4 color, descriptor image, uint sampler, int3 at, int axes) {
  return ADDRESSING(sampler) != CLK_ADDRESS_CLAMP || is_inside(image, at, axes) ? color : border_color(FORMAT(image));
}

// The specification's u: a coordinate in pixels, after any repetition.
INTERNAL float in_pixels(uint sampler, float s, int size) {
  if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) return (s - floor(s)) * size;
  if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) return fabs(s - 2 * rint(0.5f * s)) * size;
  return sampler & CLK_NORMALIZED_COORDS_TRUE ? s * size : s;
}

INTERNAL int layer_of(float s) { return floor_to_int(rint(s)); }

// ---- The nearest pixel ----

INTERNAL int nearest(uint sampler, float s, int size) {
  int i = floor_to_int(in_pixels(sampler, s, size));
  return ADDRESSING(sampler) == CLK_ADDRESS_REPEAT && i == size ? 0 : i;
}

INTERNAL int3 nearest(descriptor image, uint sampler, float3 at, int axes) {
  int3 size = SIZE(image);
  return (int3)(nearest(sampler, at.x, size.x), axes < 2 ? layer_of(at.y) : nearest(sampler, at.y, size.y),
                axes < 3 ? layer_of(at.z) : nearest(sampler, at.z, size.z));
}

// ---- Linear filtering ----

// Along one axis, the two pixels that are blended.
typedef struct {
  int first, second;
  float weight;  // of the second
} neighbours;

INTERNAL neighbours neighbours_of(uint sampler, float s, int size) {
  float u = in_pixels(sampler, s, size);
  // From one pixel beyond the edge, both neighbours are outside.
  float shifted = clamp(u - 0.5f, -1.0f, (float)size);
  int first = floor_to_int(shifted);
  neighbours result = {first, (uint)first + 1, shifted - first};
  if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) {
    if (result.first < 0) result.first = size - 1;
    if (result.second == size) result.second = 0;
  }
  return result;
}

typedef struct {
  descriptor image;
  uint sampler;
  int axes, lanes;
  neighbours x, y, z;  // along the layer's axis, only the first counts
} footprint;

// `format` is the image's, or 0 to call the shared code.
INTERNAL float4 tap(footprint area, uint format, int3 at) {
  uint index = clamped_index(area.image, at, area.lanes);
  global uchar* pixels = PIXELS(area.image);
  uint4 color = format != 0 ? load_inline(pixels, format, index) : __gpushim_shared_load(pixels, FORMAT(area.image), index);
  return as_float4(or_border(color, area.image, area.sampler, at, area.axes));
}

INTERNAL float4 blend(float4 first, float4 second, float weight) { return (1 - weight) * first + weight * second; }

INTERNAL float4 blend_row(footprint area, uint format, int y, int z) {
  return blend(tap(area, format, (int3)(area.x.first, y, z)), tap(area, format, (int3)(area.x.second, y, z)),
               area.x.weight);
}

INTERNAL float4 blend_slice(footprint area, uint format, int z) {
  float4 first = blend_row(area, format, area.y.first, z);
  return area.axes < 2 ? first : blend(first, blend_row(area, format, area.y.second, z), area.y.weight);
}

INTERNAL float4 blend_all(footprint area, uint format) {
  float4 first = blend_slice(area, format, area.z.first);
  return area.axes < 3 ? first : blend(first, blend_slice(area, format, area.z.second), area.z.weight);
}

// The format is tested once for all of the pixels, so that a GPU can have all their loads under way together.
#define BLEND_IF(format) \
  if (IS_FORMAT(FORMAT(image), format)) return blend_all(area, format);
INTERNAL float4 linear(descriptor image, uint sampler, float3 at, int axes, int lanes) {
  int3 size = SIZE(image);
  footprint area = {image, sampler, axes, lanes, neighbours_of(sampler, at.x, size.x)};
  area.y = axes < 2 ? (neighbours){layer_of(at.y)} : neighbours_of(sampler, at.y, size.y);
  area.z = axes < 3 ? (neighbours){layer_of(at.z)} : neighbours_of(sampler, at.z, size.z);
  COMMON_REAL(BLEND_IF);
  return blend_all(area, 0);
}
