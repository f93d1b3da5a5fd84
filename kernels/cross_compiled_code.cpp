#include "kernels/cross_compiled_code.hpp"

#include <algorithm>

#include "kernels/bundle/bundle.hpp"
#include "kernels/bundle/compiled_fields.hpp"
#include "kernels/cross/compiler.hpp"
#include "kernels/cross/toolchain.hpp"
#include "kernels/cross/vectorizer/vectorizer.hpp"
#include "kernels/source/digest.hpp"
#include "support/cache.hpp"
#include "support/error.hpp"

namespace shim {
namespace {

// Such as `[-D real=float] for ptx, x86-64`.
std::string describe_packed_variant(const Bundle::PackedVariant& packed) {
  std::vector<std::string> targets;
  for (const cross::Compiled& compiled : packed.code) {
    const cross::Target target = compiled.target;
    targets.push_back(cross::is_known(target) ? cross::name_of(target) : format("target {}", uint32_t(target)));
  }
  return format("[{}] for {}", packed.variant.text(), join(targets, ", "));
}

// The bundle's code for the first of the targets that it has, or null.
const cross::Compiled* find_packed_code(const Bundle& bundle, const Variant& variant,
                                        std::span<const cross::Target> targets) {
  const Bundle::PackedVariant* packed = bundle.find(variant);
  if (packed == nullptr) return nullptr;
  for (const cross::Target target : targets) {
    for (const cross::Compiled& compiled : packed->code) {
      if (compiled.target == target) return &compiled;
    }
  }
  return nullptr;
}

// A bundle that lacks a variant or target needs clang after all. If there is none, the message lists what it does have.
void require_compiler_for(const Code& code, const Variant& variant, cross::Target target) try {
  cross::require_toolchain();
} catch (const Error& error) {
  if (error.status != Status::unsupported) throw;
  std::vector<std::string> available;
  for (const Bundle::PackedVariant& packed : code.bundle->variants)
    available.push_back(describe_packed_variant(packed));
  fail(Status::unsupported,
       "{} was not packed with [{}] for {}, but with {}. Pack that variant too. Its source cannot be built here: {}",
       code.name, variant.text(), cross::name_of(target), join(available, " and "), error.what());
}

}  // namespace

cross::Compiled cross_compile(const Source& source, const BuildOptions& options, cross::Target target) {
  const std::string identity = cross::compiler_identity();
  const auto digest = digest_of(source, options.opencl_flags);
  if (!digest) return cross::compile(source, options, target);
  const std::string key = cache::key_of({"clang", identity, *digest, sections::write(options.math),
                                         sections::write(target), sections::write(cross::vectorizing_setting())});
  const auto compile = [&] { return sections::write(cross::compile(source, options, target)); };
  return sections::read<cross::Compiled>(cache::find_or_make(key, compile));
}

cross::Compiled cross_compiled_code(const Code& code, const BuildOptions& options,
                                    std::span<const cross::Target> targets) {
  if (code.kind == CodeKind::bundle) {
    const Variant variant(options);
    if (const cross::Compiled* packed = find_packed_code(*code.bundle, variant, targets)) return *packed;
    require_compiler_for(code, variant, targets.front());
  }
  return cross_compile(resolve_includes(code, options), options, targets.front());
}

bool can_run_all(const std::vector<cross::Kernel>& kernels) {
  return std::all_of(kernels.begin(), kernels.end(), [](const cross::Kernel& one) { return one.refusal.empty(); });
}

void require_runnable(const cross::Kernel& kernel) {
  if (!kernel.refusal.empty()) fail(Status::unsupported, "{}", cross::describe_refusal(kernel));
}

}  // namespace shim
