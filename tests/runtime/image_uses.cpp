// What is concluded from OpenCL C's text about the pixel types of an image parameter.
#include "kernels/source/image_uses.hpp"

#include <doctest/doctest.h>

namespace {

constexpr uint32_t kUnknownPixels = 0, kRealPixels = 1, kSignedPixels = 2, kUnsignedPixels = 4;

// For the parameter `a` of a kernel with that body.
uint32_t pixel_types_in(const std::string& body, const std::string& before = "", const std::string& after = "") {
  shim::Source source;
  source.text = before + "\nkernel void k(image2d_t a, image2d_t b) {\n" + body + "\n}\n" + after;
  return shim::ImageUses(source).pixel_types("k", "a");
}

TEST_CASE("an image that only built-in functions take has the types of those") {
  CHECK(pixel_types_in("read_imagef(a, p); read_imagei(b, p); get_image_width(a); int k;") == kRealPixels);
  CHECK(pixel_types_in("if (c) { write_imageui(a, p, v); } else write_imageh(a, p, v);") ==
        (kUnsignedPixels | kRealPixels));
  CHECK(pixel_types_in("read_imagei(a, p); /* read_imagef(a, p) */", "",
                       "kernel void next(image2d_t a) { read_imagef(a, p); }") == kSignedPixels);
  CHECK(pixel_types_in("read_imagef(a, p);\n#if X\nread_imagei(a, p);\n#endif") == (kRealPixels | kSignedPixels));
}

TEST_CASE("an image that a helper or a macro may use has every type that the source names") {
  const std::string helper = "int f(image2d_t m) { return read_imagei(m, p).x; }";
  CHECK(pixel_types_in("read_imagef(a, p); f(a);", helper) == (kRealPixels | kSignedPixels));
  CHECK(pixel_types_in("read_imagef(a, p); GET;", "#define GET \\\n read_imageui(a, p)") ==
        (kRealPixels | kUnsignedPixels));
  CHECK(pixel_types_in("read_imagef(a, p);\n#if X\n}\n#else\nread_imagei(a, p);\n#endif") ==
        (kRealPixels | kSignedPixels));
}

TEST_CASE("nothing is concluded about an image that may be only measured or whose uses may be hidden") {
  CHECK(pixel_types_in("get_image_width(a); read_imagef(b, p);") == kUnknownPixels);
  CHECK(pixel_types_in("width(a); read_imagef(b, p);") == kUnknownPixels);
  CHECK(pixel_types_in("#ifdef X\nread_imagef(a, p);\n#endif") == kUnknownPixels);
  CHECK(pixel_types_in("LOG((read_imagef(a, p)));", "#define LOG(x)") == kUnknownPixels);
  CHECK(pixel_types_in("", "", "float f(image2d_t a) { return read_imagef(a, p).x; }") == kUnknownPixels);
  CHECK(pixel_types_in("read_imagef(a, p); READ(i)(a, p);", "#define READ(t) read_image##t") == kUnknownPixels);
  CHECK(pixel_types_in("read_imagef(a, p);", "#if X\nDEFINE(k)\n#else", "#endif") == kUnknownPixels);
  CHECK(pixel_types_in("read_imagef(a, p);", "#define read_imagef mine") == kUnknownPixels);
  CHECK(pixel_types_in("read_imagef(a, p);", "#if X\nkernel void k(image2d_t a) {}\n#else", "#endif") ==
        kUnknownPixels);
}

TEST_CASE("a typedef gives an image its kind unless it has two meanings") {
  shim::Source source;
  source.text =
      "typedef read_only image3d_t one;\n#if X\ntypedef image2d_t two;\n#else\ntypedef image1d_t two;\n#endif";
  CHECK(shim::ImageUses(source).kind_of_typedef("one") == shim::ImageKind::image_3d);
  CHECK(shim::ImageUses(source).kind_of_typedef("two") == shim::ImageKind::none);
}

}  // namespace
