// Packing code.
#include "api/boundary.hpp"
#include "api/build_options.hpp"
#include "backends/cuda/compiler/compile.hpp"
#include "kernels/bundle/pack.hpp"
#include "runtime/exit_delay.hpp"
#include "runtime/program.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::runtime;

gpushim_status gpushim_code_pack(gpushim_code* code, const gpushim_pack_options* options, gpushim_code** bundle) {
  return guarded_create(bundle, [&] {
    gpushim_pack_options given{};
    if (options != nullptr) {
      const size_t size = input(options, "options", offsetof(gpushim_pack_options, more)).struct_size;
      std::memcpy(&given, options, std::min(size, sizeof given));
    }
    check_flags(given.flags, 0, "flags");
    std::vector<BuildOptions> variants;
    for (const gpushim_build_options* variant : span_of(given.variants, given.variant_count, "variants")) {
      variants.push_back(variant != nullptr ? options_of(input(variant, "variants")) : BuildOptions());
    }
    if (variants.empty()) variants.emplace_back();
    std::vector<const Code*> files{object<CodeObject>(code, "code").code.get()};
    for (gpushim_code* more : span_of(given.more, given.more_count, "more")) {
      files.push_back(object<CodeObject>(more, "more").code.get());
    }
    const ExitDelay delay;
    return Ref<CodeObject>::make(pack(files, variants, text_or_empty(given.targets), cuda::compile_for_bundle));
  });
}
