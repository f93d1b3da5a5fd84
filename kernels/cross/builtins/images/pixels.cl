// Loads and stores one pixel, with the conversions of section 8.3 of the OpenCL 1.2 specification.
//
// A colour is red, green, blue and alpha, as the bits of four floats or four integers. The format is known only at run
// time. So the functions here are inlined for a few common formats, for which nearly all of their code folds away, and
// the other formats share one copy that is called.

// ---- A pixel's 1 to 16 bytes, as the start of four words ----

INTERNAL uint4 load_words(global uchar* pixels, uint format, uint index) {
  uint4 words = 0;
  switch (channel_count(format) * channel_size(format)) {
    case 1: words.x = pixels[index]; break;
    case 2: words.x = ((global ushort*)pixels)[index]; break;
    case 4: words.x = ((global uint*)pixels)[index]; break;
    case 8: words.xy = ((global uint2*)pixels)[index]; break;
    default: words = ((global uint4*)pixels)[index];
  }
  return words;
}

INTERNAL void store_words(global uchar* pixels, uint format, uint index, uint4 words) {
  switch (channel_count(format) * channel_size(format)) {
    case 1: pixels[index] = words.x; break;
    case 2: ((global ushort*)pixels)[index] = words.x; break;
    case 4: ((global uint*)pixels)[index] = words.x; break;
    case 8: ((global uint2*)pixels)[index] = words.xy; break;
    default: ((global uint4*)pixels)[index] = words;
  }
}

// ---- Between those words and the values of the channels, in the order of memory ----

INTERNAL float4 from_unorm(uint4 channels, float largest) { return CAST(float, 4, as_int4(channels)) * (1 / largest); }

// A GPU needs three instructions to take a byte out of a word, convert it and scale it. This gives the same value in
// two. The byte goes in the fraction of 2^23, which the fused multiply-add takes off again exactly.
#ifdef GPUSHIM_PTX
INTERNAL float from_byte(uint word, uint byte) {
  float shifted = as_float(__nvvm_prmt(word, as_uint(0x1p23f), 0x7440 + byte));
  return __builtin_fmaf(shifted, 1.0f / UCHAR_MAX, -0x1p23f * (1.0f / UCHAR_MAX));
}
#endif

INTERNAL float4 from_unorm8(uint format, uint word) {
#ifdef GPUSHIM_PTX
  if (channel_count(format) > 1) {
    return (float4)(from_byte(word, 0), from_byte(word, 1), from_byte(word, 2), from_byte(word, 3));
  }
#endif
  return from_unorm(CAST(uint, 4, as_uchar4(word)), UCHAR_MAX);
}

INTERNAL float4 from_snorm(int4 channels, float largest) {
  return max(CAST(float, 4, channels) * (1 / largest), -1.0f);
}

// A NaN gives 0. The sum rounds to an integer, which is then in its low bits. It is a statement of its own, since it
// must not be fused with the product.
INTERNAL uint4 to_norm(float4 values, float lowest, float largest) {
  if (lowest < 0) values = values == values ? values : 0;
  float4 scaled = lowest < 0 ? clamp(values * largest, lowest, largest) : clamp(values, 0.0f, 1.0f) * largest;
  return as_uint4(scaled + 0x1.8p23f);
}

INTERNAL uint4 decode(uint format, uint4 words) {
  switch (TYPE(format)) {
    case CLK_UNORM_INT8: return as_uint4(from_unorm8(format, words.x));
    case CLK_UNORM_INT16: return as_uint4(from_unorm(CAST(uint, 4, as_ushort4(words.xy)), USHRT_MAX));
    case CLK_SNORM_INT8: return as_uint4(from_snorm(CAST(int, 4, as_char4(words.x)), SCHAR_MAX));
    case CLK_SNORM_INT16: return as_uint4(from_snorm(CAST(int, 4, as_short4(words.xy)), SHRT_MAX));
    case CLK_SIGNED_INT8: return CAST(uint, 4, as_char4(words.x));
    case CLK_SIGNED_INT16: return CAST(uint, 4, as_short4(words.xy));
    case CLK_UNSIGNED_INT8: return CAST(uint, 4, as_uchar4(words.x));
    case CLK_UNSIGNED_INT16: return CAST(uint, 4, as_ushort4(words.xy));
    case CLK_HALF_FLOAT: return as_uint4(vload_half4(0, (private half*)&words));
    default: return words;
  }
}

#define AS_BYTES(values) (uint4)(as_uint(CAST(uchar, 4, values)), 0, 0, 0)
#define AS_SHORTS(values) (uint4)(as_uint2(CAST(ushort, 4, values)), 0, 0)
INTERNAL uint4 encode(uint format, uint4 values) {
  uint4 halves = 0;
  switch (TYPE(format)) {
    case CLK_UNORM_INT8: return AS_BYTES(to_norm(as_float4(values), 0, UCHAR_MAX));
    case CLK_UNORM_INT16: return AS_SHORTS(to_norm(as_float4(values), 0, USHRT_MAX));
    case CLK_SNORM_INT8: return AS_BYTES(to_norm(as_float4(values), SCHAR_MIN, SCHAR_MAX));
    case CLK_SNORM_INT16: return AS_SHORTS(to_norm(as_float4(values), SHRT_MIN, SHRT_MAX));
    case CLK_SIGNED_INT8: return AS_BYTES(clamp(as_int4(values), SCHAR_MIN, SCHAR_MAX));
    case CLK_SIGNED_INT16: return AS_SHORTS(clamp(as_int4(values), SHRT_MIN, SHRT_MAX));
    case CLK_UNSIGNED_INT8: return AS_BYTES(min(values, (uint)UCHAR_MAX));
    case CLK_UNSIGNED_INT16: return AS_SHORTS(min(values, (uint)USHRT_MAX));
    case CLK_HALF_FLOAT: vstore_half4_rte(as_float4(values), 0, (private half*)&halves); return halves;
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
  return to_color(format, decode(format, load_words(pixels, format, index)));
}

INTERNAL void store_inline(global uchar* pixels, uint format, uint index, uint4 color) {
  store_words(pixels, format, index, encode(format, from_color(format, color)));
}

// Each calls the macro `use` with some formats. The first three get inline code, for one type of pixel.
#define COMMON_REAL(use) \
  use(FORMAT_OF(RGBA, UNORM_INT8)) use(FORMAT_OF(R, UNORM_INT8)) use(FORMAT_OF(RGBA, FLOAT)) use(FORMAT_OF(R, FLOAT))
#define COMMON_SIGNED(use) use(FORMAT_OF(RGBA, SIGNED_INT32)) use(FORMAT_OF(R, SIGNED_INT32))
#define COMMON_UNSIGNED(use) \
  use(FORMAT_OF(RGBA, UNSIGNED_INT8)) use(FORMAT_OF(R, UNSIGNED_INT8)) use(FORMAT_OF(R, UNSIGNED_INT16))
#define LESS_COMMON(use)                                                                            \
  use(FORMAT_OF(BGRA, UNORM_INT8)) use(FORMAT_OF(RG, UNORM_INT8)) use(FORMAT_OF(RGBA, HALF_FLOAT)) \
  use(FORMAT_OF(RGBA, UNORM_INT16)) use(FORMAT_OF(R, UNORM_INT16)) use(FORMAT_OF(RG, FLOAT))

// The hint has the formats tested in the order of their list. The narrow ones come first, since their kernels are bound
// by instructions, where the others wait for memory.
#define IS_FORMAT(format, known) __builtin_expect_with_probability(format == known, true, 0.7)
#define LOAD_IF(known) \
  if (IS_FORMAT(format, known)) return load_inline(pixels, known, index);
#define STORE_IF(known) \
  if (IS_FORMAT(format, known)) return store_inline(pixels, known, index, color);

// passes::prepare_images() keeps these two from being inlined.
uint4 __gpushim_shared_load(global uchar* pixels, uint format, uint index) {
  LESS_COMMON(LOAD_IF);
  return load_inline(pixels, format, index);
}
void __gpushim_shared_store(global uchar* pixels, uint format, uint index, uint4 color) {
  LESS_COMMON(STORE_IF);
  store_inline(pixels, format, index, color);
}

// It has these inlined late. Until then a read is a short call, so LLVM unrolls the loops of a filter as it would around
// a texture fetch.
#define LOAD_AND_STORE(type)                                                                   \
  uint4 __gpushim_late_load_##type(global uchar* pixels, uint format, uint index) {            \
    COMMON_##type(LOAD_IF);                                                                    \
    return __gpushim_shared_load(pixels, format, index);                                       \
  }                                                                                            \
  void __gpushim_late_store_##type(global uchar* pixels, uint format, uint index, uint4 color) { \
    COMMON_##type(STORE_IF);                                                                   \
    __gpushim_shared_store(pixels, format, index, color);                                      \
  }
LOAD_AND_STORE(REAL)
LOAD_AND_STORE(SIGNED)
LOAD_AND_STORE(UNSIGNED)
#define LOAD(type, image, index) __gpushim_late_load_##type(PIXELS(image), FORMAT(image), index)
#define STORE(type, image, index, color) __gpushim_late_store_##type(PIXELS(image), FORMAT(image), index, color)
