// Loads and stores one pixel, with the conversions of section 8.3 of the OpenCL 1.2 specification.
//
// A colour is red, green, blue and alpha, as the bits of four floats or four integers. The format is known only at run
// time. So the functions here are inlined for a few common formats, for which nearly all of their code folds away, and
// the other formats share one copy that is called.

// ---- Between memory and channels, which are in the order of memory ----

INTERNAL uint4 load_channels(global uchar* pixels, uint format, uint index) {
  uint4 words = 0;
  switch (channel_count(format) * channel_size(format)) {
    case 1: words.x = pixels[index]; break;
    case 2: words.x = ((global ushort*)pixels)[index]; break;
    case 4: words.x = ((global uint*)pixels)[index]; break;
    case 8: words.xy = ((global uint2*)pixels)[index]; break;
    default: words = ((global uint4*)pixels)[index];
  }
  switch (channel_size(format)) {
    case 1: return words.xxxx >> (uint4)(0, 8, 16, 24) & 0xFF;
    case 2: return words.xxyy >> (uint4)(0, 16, 0, 16) & 0xFFFF;
    default: return words;
  }
}

INTERNAL void store_channels(global uchar* pixels, uint format, uint index, uint4 channels) {
  uint4 words = channels;
  if (channel_size(format) == 1) {
    uint4 bytes = (channels & 0xFF) << (uint4)(0, 8, 16, 24);
    words.x = bytes.x | bytes.y | bytes.z | bytes.w;
  } else if (channel_size(format) == 2) {
    words.xy = (channels.xz & 0xFFFF) | channels.yw << 16;
  }
  switch (channel_count(format) * channel_size(format)) {
    case 1: pixels[index] = words.x; break;
    case 2: ((global ushort*)pixels)[index] = words.x; break;
    case 4: ((global uint*)pixels)[index] = words.x; break;
    case 8: ((global uint2*)pixels)[index] = words.xy; break;
    default: ((global uint4*)pixels)[index] = words;
  }
}

// ---- Between a channel's bits and its value ----

// The conversion that a GPU has is slow. So there the number goes in the fraction of 2^23, which the fused multiply-add
// takes off again exactly.
INTERNAL float4 from_unorm(uint4 channels, float largest) {
#ifdef GPUSHIM_PTX
  return fma(as_float4(channels | as_uint(0x1p23f)), (float4)(1 / largest), (float4)(-0x1p23f * (1 / largest)));
#else
  return CAST(float, 4, as_int4(channels)) * (1 / largest);
#endif
}

INTERNAL float4 from_snorm(int4 channels, float largest) {
  return max(CAST(float, 4, channels) * (1 / largest), -1.0f);
}

// A NaN gives 0. The sum rounds to an integer, which is then in its low bits. It is a statement of its own, since it
// must not be fused with the product.
INTERNAL uint4 to_norm(float4 values, float lowest, float largest) {
  if (lowest < 0) values = values == values ? values : 0;
  float4 scaled = clamp(values, lowest, 1.0f) * largest;
  return as_uint4(scaled + 0x1.8p23f);
}

INTERNAL uint4 decode(uint format, uint4 channels) {
  int4 bytes = as_int4(channels << 24) >> 24, shorts = as_int4(channels << 16) >> 16;
  ushort4 halves = CAST(ushort, 4, channels);
  switch (TYPE(format)) {
    case CLK_UNORM_INT8: return as_uint4(from_unorm(channels, UCHAR_MAX));
    case CLK_UNORM_INT16: return as_uint4(from_unorm(channels, USHRT_MAX));
    case CLK_SNORM_INT8: return as_uint4(from_snorm(bytes, SCHAR_MAX));
    case CLK_SNORM_INT16: return as_uint4(from_snorm(shorts, SHRT_MAX));
    case CLK_SIGNED_INT8: return as_uint4(bytes);
    case CLK_SIGNED_INT16: return as_uint4(shorts);
    case CLK_HALF_FLOAT: return as_uint4(vload_half4(0, (private half*)&halves));
    default: return channels;
  }
}

// Only as many low bits of the result as a channel has are meaningful.
INTERNAL uint4 encode(uint format, uint4 values) {
  ushort4 halves;
  switch (TYPE(format)) {
    case CLK_UNORM_INT8: return to_norm(as_float4(values), 0, UCHAR_MAX);
    case CLK_UNORM_INT16: return to_norm(as_float4(values), 0, USHRT_MAX);
    case CLK_SNORM_INT8: return to_norm(as_float4(values), -1, SCHAR_MAX);
    case CLK_SNORM_INT16: return to_norm(as_float4(values), -1, SHRT_MAX);
    case CLK_SIGNED_INT8: return as_uint4(clamp(as_int4(values), SCHAR_MIN, SCHAR_MAX));
    case CLK_SIGNED_INT16: return as_uint4(clamp(as_int4(values), SHRT_MIN, SHRT_MAX));
    case CLK_UNSIGNED_INT8: return min(values, (uint)UCHAR_MAX);
    case CLK_UNSIGNED_INT16: return min(values, (uint)USHRT_MAX);
    case CLK_HALF_FLOAT: vstore_half4_rte(as_float4(values), 0, (private half*)&halves); return CAST(uint, 4, halves);
    default: return values;
  }
}

// ---- Between the order of memory and a colour ----

INTERNAL uint4 to_color(uint format, uint4 values) {
  switch (ORDER(format)) {
    case CLK_R: return (uint4)(values.x, 0, 0, opaque(format));
    case CLK_A: return (uint4)(0, 0, 0, values.x);
    case CLK_RG: return (uint4)(values.xy, 0, opaque(format));
    case CLK_RA: return (uint4)(values.x, 0, 0, values.y);
    case CLK_BGRA: return values.zyxw;
    case CLK_ARGB: return values.yzwx;
    case CLK_INTENSITY: return values.xxxx;
    case CLK_LUMINANCE: return (uint4)(values.xxx, opaque(format));
    default: return values;
  }
}

INTERNAL uint4 from_color(uint format, uint4 color) {
  switch (ORDER(format)) {
    case CLK_A: return color.wwww;
    case CLK_RA: return color.xwww;
    case CLK_BGRA: return color.zyxw;
    case CLK_ARGB: return color.wxyz;
    default: return color;
  }
}

// What a sampler with CLK_ADDRESS_CLAMP gives outside the image.
INTERNAL uint4 border_color(uint format) {
  bool lacks_alpha = ORDER(format) == CLK_R || ORDER(format) == CLK_RG || ORDER(format) == CLK_LUMINANCE;
  return (uint4)(0, 0, 0, lacks_alpha ? opaque(format) : 0);
}

// ---- Whole pixels. `index` counts them from the start of the image ----

INTERNAL uint4 load_inline(global uchar* pixels, uint format, uint index) {
  return to_color(format, decode(format, load_channels(pixels, format, index)));
}

INTERNAL void store_inline(global uchar* pixels, uint format, uint index, uint4 color) {
  store_channels(pixels, format, index, encode(format, from_color(format, color)));
}

// passes::prepare_images() keeps these two from being inlined.
uint4 __gpushim_shared_load(global uchar* pixels, uint format, uint index) { return load_inline(pixels, format, index); }
void __gpushim_shared_store(global uchar* pixels, uint format, uint index, uint4 color) {
  store_inline(pixels, format, index, color);
}

// Each calls the macro `use` with the formats that get inline code, for one type of pixel.
#define COMMON_REAL(use) use(FORMAT_OF(RGBA, FLOAT)) use(FORMAT_OF(RGBA, UNORM_INT8)) use(FORMAT_OF(R, FLOAT))
#define COMMON_SIGNED(use) use(FORMAT_OF(RGBA, SIGNED_INT32)) use(FORMAT_OF(R, SIGNED_INT32))
#define COMMON_UNSIGNED(use) \
  use(FORMAT_OF(RGBA, UNSIGNED_INT8)) use(FORMAT_OF(R, UNSIGNED_INT8)) use(FORMAT_OF(R, UNSIGNED_INT16))

#define LOAD_IF(format) \
  if (FORMAT(image) == format) return load_inline(PIXELS(image), format, index);
#define STORE_IF(format) \
  if (FORMAT(image) == format) return store_inline(PIXELS(image), format, index, color);
#define LOAD_AND_STORE(type)                                              \
  INTERNAL uint4 load_##type(descriptor image, uint index) {              \
    COMMON_##type(LOAD_IF);                                               \
    return __gpushim_shared_load(PIXELS(image), FORMAT(image), index);    \
  }                                                                       \
  INTERNAL void store_##type(descriptor image, uint index, uint4 color) { \
    COMMON_##type(STORE_IF);                                              \
    __gpushim_shared_store(PIXELS(image), FORMAT(image), index, color);   \
  }
LOAD_AND_STORE(REAL)
LOAD_AND_STORE(SIGNED)
LOAD_AND_STORE(UNSIGNED)
