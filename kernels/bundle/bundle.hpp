// Reads and writes bundles. A bundle is one file that holds OpenCL C, its includes, and the code that the
// cross-compiler made from it. It may hold CUDA's own code too, or that alone. docs/reference/bundle-format.md has the
// format.
#pragma once

#include "kernels/bundle/variant.hpp"
#include "kernels/cross/compiled.hpp"
#include "kernels/cuda/image.hpp"
#include "kernels/source/source.hpp"

namespace shim {

struct Bundle {
  struct PackedVariant {
    Variant variant;
    std::vector<cross::Compiled> code;  // one for each target, which may be one that only a later gpushim knows
    std::vector<cuda::Image> images;

    // Those of the OpenCL C, if there is any.
    std::vector<Signature> opencl_signatures() const;
    // By its symbol or its C++ name.
    bool has_cuda_kernel(const std::string& name) const;
  };

  static bool is_bundle(std::string_view bytes);
  // `name` is for messages. Fails with invalid_code.
  static Bundle read(std::string_view bytes, const std::string& name);
  std::string write() const;

  // Fills in the defines, maths mode and flags that the options leave out, from the variant that is nearest to them.
  BuildOptions with_defaults(BuildOptions options) const;
  // Null if the variant was not packed.
  const PackedVariant* find(const Variant& variant) const;

  bool has_opencl_c() const { return !source.text.empty(); }

  Source source;  // the OpenCL C, with no defines
  std::vector<PackedVariant> variants;

  // These are not stored: read() derives them.
  std::vector<Signature> signatures;  // those that a build with no options gets
  std::string log;                    // the warnings of all the variants, with no repeats
};

}  // namespace shim
