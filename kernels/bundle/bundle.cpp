#include "kernels/bundle/bundle.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "kernels/bundle/compiled_fields.hpp"
#include "kernels/bundle/twins.hpp"
#include "kernels/cross/compiler.hpp"
#include "support/error.hpp"

namespace shim {

void fields(auto& visit, Source::Header& header) {
  visit("NAME", header.origin);
  visit("TEXT", header.text);
}

void fields(auto& visit, Source& source) {
  visit("NAME", source.name);
  visit("TEXT", source.text);
  visit("INCL", source.headers);
}

void fields(auto& visit, Bundle::PackedVariant& packed) {
  visit("DEFN", packed.variant.defines);
  visit("MATH", packed.variant.math);
  visit("FLAG", packed.variant.flags);
  visit("CODE", packed.code);
  visit("CUDA", packed.images);
}

void fields(auto& visit, Bundle& bundle) {
  visit("SRCE", bundle.source);
  visit("VRNT", bundle.variants);
}

namespace {

using sections::kNumberSize;

// The first four bytes identify a bundle. A copy in text mode alters the other four, which shows that it happened.
constexpr std::string_view kMagic = "\x89GSB\r\n\x1A\n";
// A bundle gets the oldest version whose readers understand it.
constexpr uint64_t kOldestVersion = 1, kNewestVersion = 2;
constexpr size_t kVersionOffset = 8;
constexpr size_t kFileSizeOffset = 16;
constexpr size_t kSectionsOffset = 24;

std::string checksum_of(std::string_view bytes) {
  return sections::encode_number(XXH64(bytes.data(), bytes.size(), 0));
}

// Checks the header and the checksum, and returns the sections that lie between them.
std::string_view checked_sections(std::string_view bytes, const std::string& name) {
  if (bytes.size() < kSectionsOffset + kNumberSize) {
    fail(Status::invalid_code, "{} is a bundle that is cut short: it has only {} bytes", name, bytes.size());
  }
  if (!bytes.starts_with(kMagic)) {
    fail(Status::invalid_code, "{} is a damaged bundle: its first bytes are altered, as by a copy in text mode", name);
  }
  if (const uint64_t version = sections::decode_number(bytes.substr(kVersionOffset, kNumberSize));
      version < kOldestVersion || version > kNewestVersion) {
    fail(
        Status::invalid_code,
        "{} is a bundle of format version {}, and gpushim {} reads versions up to {}: update gpushim, or pack it again",
        name, version, GPUSHIM_VERSION, kNewestVersion);
  }
  if (const uint64_t size = sections::decode_number(bytes.substr(kFileSizeOffset, kNumberSize)); size != bytes.size()) {
    fail(Status::invalid_code, "{} is a bundle that is {} or damaged: it claims {}, and has {}", name,
         size > bytes.size() ? "cut short" : "padded", describe_bytes(size), describe_bytes(bytes.size()));
  }
  const std::string_view covered = bytes.substr(0, bytes.size() - kNumberSize);
  if (!bytes.ends_with(checksum_of(covered))) {
    fail(Status::invalid_code, "{} is a damaged bundle: its checksum does not match", name);
  }
  return covered.substr(kSectionsOffset);
}

// `previous_end` is where the parameter before this one ends.
bool has_valid_layout(const Parameter& parameter, uint64_t previous_end) {
  constexpr uint64_t kMaxBytes = uint64_t{1} << 32;  // so that sums cannot overflow
  const uint64_t required_size = parameter.type == Type::buffer ? 8 : size_of(parameter.type);
  const bool has_valid_types = is_parameter_type(parameter.type) && is_parameter_type(parameter.element);
  const bool has_valid_size = required_size == 0 || parameter.size == required_size;
  const bool has_valid_alignments =
      std::has_single_bit(parameter.alignment) && std::has_single_bit(parameter.pointee_alignment);
  const bool is_in_range = std::max({parameter.offset, parameter.size, parameter.alignment}) <= kMaxBytes;
  return has_valid_types && has_valid_size && has_valid_alignments && is_in_range && parameter.offset >= previous_end;
}

// Only a kernel that is refused may have a parameter that is neither an image nor a sampler, such as a pipe.
bool has_valid_image_fields(const Parameter& parameter, bool is_refused) {
  const auto& [kind, access, pixel_types] = parameter.image;
  const bool is_image = kind != ImageKind::none || access != ImageAccess::none || pixel_types != 0;
  if (parameter.type != Type::native) return !is_image && !parameter.is_sampler;
  if (parameter.size != sizeof(uint64_t)) return false;
  if (parameter.is_sampler) return !is_image;
  const bool is_in_range = kind <= ImageKind::image_3d && access <= ImageAccess::read_write &&
                           pixel_types < 2 * uint32_t(PixelType::unsigned_integer);
  return is_in_range && (is_refused || (kind != ImageKind::none && access != ImageAccess::none));
}

// A launch writes each argument at its parameter's offset with no further check, so a damaged layout must stop here.
void check_layout(const Signature& signature) {
  uint64_t end = 0;
  for (const Parameter& parameter : signature.parameters) {
    if (!has_valid_layout(parameter, end)) {
      fail(Status::invalid_code, "the parameters of {} have an invalid layout", string_literal(signature.name));
    }
    end = parameter.offset + parameter.size;
  }
}

void check_compiled_kernel(const cross::Kernel& kernel) {
  check_layout(kernel.signature);
  for (const Parameter& parameter : kernel.signature.parameters) {
    if (has_valid_image_fields(parameter, !kernel.refusal.empty())) continue;
    fail(Status::invalid_code, "the parameter {} of {} is not a valid image or sampler", string_literal(parameter.name),
         string_literal(kernel.signature.name));
  }
}

void check_cuda_kernel(const Signature& kernel, const std::vector<Signature>& portable) {
  check_layout(kernel);
  const Signature* twin = find_twin(portable, kernel);
  if (twin != nullptr && !twin_difference(*twin, kernel).empty()) {
    fail(Status::invalid_code, "the twins named {} differ", string_literal(kernel.name));
  }
}

void check_signatures(const Bundle::PackedVariant& packed) {
  for (const cross::Compiled& compiled : packed.code) {
    for (const cross::Kernel& kernel : compiled.kernels) check_compiled_kernel(kernel);
  }
  const std::vector<Signature> portable = packed.opencl_signatures();
  for (const cuda::Image& image : packed.images) {
    for (const Signature& signature : image.signatures) check_cuda_kernel(signature, portable);
  }
}

void check_contents(const Bundle& bundle) {
  if (bundle.variants.empty()) fail(Status::invalid_code, "it has no variant");
  for (const Bundle::PackedVariant& packed : bundle.variants) {
    const bool needs_source = packed.images.empty() || !packed.code.empty();
    if (needs_source && !bundle.has_opencl_c()) fail(Status::invalid_code, "it has no source");
    if (bundle.has_opencl_c() && packed.code.empty()) fail(Status::invalid_code, "a variant has no code");
    if (!is_valid(packed.variant.math)) fail(Status::invalid_code, "a variant has an unknown maths mode");
    check_signatures(packed);
  }
}

// The kernels of the OpenCL C, and then those that only CUDA has.
std::vector<Signature> signatures_of(const Bundle::PackedVariant& packed) {
  const std::vector<Signature> portable = packed.opencl_signatures();
  std::vector<Signature> signatures = portable;
  for (const cuda::Image& image : packed.images) {
    for (const Signature& signature : image.signatures) {
      const bool is_listed =
          find_twin(portable, signature) != nullptr || find_by_symbol(signatures, signature.symbol) != nullptr;
      if (!is_listed) signatures.push_back(signature);
    }
  }
  return signatures;
}

std::string log_of(const Bundle& bundle) {
  std::string log;
  const auto add = [&](std::string_view more) {
    if (!contains(log, trim(more))) log += format("{}\n", trim(more));
  };
  for (const Bundle::PackedVariant& packed : bundle.variants) {
    for (const cross::Compiled& compiled : packed.code) {
      add(compiled.log);
      for (const cross::Kernel& kernel : compiled.kernels) {
        if (!kernel.refusal.empty()) add("warning: " + cross::describe_refusal(kernel));
      }
    }
    for (const cuda::Image& image : packed.images) add(image.log);
  }
  return log;
}

// A reader of version 1 skips the tags that say these things, and would launch the kernel wrongly.
bool needs_newest_version(const cross::Kernel& kernel) {
  const std::vector<Parameter>& parameters = kernel.signature.parameters;
  const auto is_native = [](const Parameter& parameter) { return parameter.type == Type::native; };
  return kernel.uses_exchange || !kernel.refusal.empty() ||
         std::any_of(parameters.begin(), parameters.end(), is_native);
}

uint64_t version_of(const Bundle& bundle) {
  if (!bundle.has_opencl_c()) return kNewestVersion;  // a reader of version 1 would call it damaged
  for (const Bundle::PackedVariant& packed : bundle.variants) {
    for (const cross::Compiled& compiled : packed.code) {
      if (std::any_of(compiled.kernels.begin(), compiled.kernels.end(), needs_newest_version)) return kNewestVersion;
    }
  }
  return kOldestVersion;
}

// Whether the variant has every option that `requested` sets.
bool satisfies(const Variant& variant, const Variant& requested) {
  return (requested.defines.empty() || variant.defines == requested.defines) &&
         (requested.math == Math::compiler_default || variant.math == requested.math) &&
         (requested.flags.empty() || variant.flags == requested.flags);
}

// The variant that satisfies the request and differs least from it, or null. A difference in the defines counts most,
// then one in the maths mode, then one in the flags. In a tie the earlier variant wins.
const Bundle::PackedVariant* nearest_variant(const Bundle& bundle, const Variant& requested) {
  const auto differences = [&](const Variant& variant) {
    return std::array{variant.defines != requested.defines, variant.math != requested.math,
                      variant.flags != requested.flags};
  };
  const Bundle::PackedVariant* nearest = nullptr;
  for (const Bundle::PackedVariant& packed : bundle.variants) {
    if (!satisfies(packed.variant, requested)) continue;
    if (nearest == nullptr || differences(packed.variant) < differences(nearest->variant)) nearest = &packed;
  }
  return nearest;
}

}  // namespace

std::vector<Signature> Bundle::PackedVariant::opencl_signatures() const {
  if (code.empty()) return {};
  std::vector<Signature> signatures;
  for (const cross::Kernel& kernel : code.front().kernels) signatures.push_back(kernel.signature);
  return signatures;
}

bool Bundle::PackedVariant::has_cuda_kernel(const std::string& name) const {
  for (const cuda::Image& image : images) {
    for (const Signature& kernel : image.signatures) {
      if (kernel.symbol == name || without_spaces(kernel.name) == without_spaces(name)) return true;
    }
  }
  return false;
}

bool Bundle::is_bundle(std::string_view bytes) { return bytes.starts_with(kMagic.substr(0, 4)); }

Bundle Bundle::read(std::string_view bytes, const std::string& name) {
  const std::string_view contents = checked_sections(bytes, name);
  Bundle bundle;
  try {
    sections::read(contents, bundle);
    check_contents(bundle);
  } catch (const Error& error) {
    fail(Status::invalid_code, "{} is a damaged bundle: {}", name, error.what());
  }
  auto& headers = bundle.source.headers;
  for (size_t index = 0; index < headers.size(); ++index) headers[index].name = header_name(index);
  bundle.signatures = signatures_of(*nearest_variant(bundle, {}));
  bundle.log = log_of(bundle);
  return bundle;
}

std::string Bundle::write() const {
  const std::string contents = sections::write(*this);
  std::string bytes(kMagic);
  bytes += sections::encode_number(version_of(*this));
  bytes += sections::encode_number(kSectionsOffset + contents.size() + kNumberSize);
  bytes += contents;
  return bytes + checksum_of(bytes);
}

BuildOptions Bundle::with_defaults(BuildOptions options) const {
  const PackedVariant* nearest = nearest_variant(*this, Variant(options));
  if (nearest == nullptr) nearest = nearest_variant(*this, {});  // every variant satisfies an empty request
  if (options.defines.empty()) options.defines = nearest->variant.defines;
  if (options.math == Math::compiler_default) options.math = nearest->variant.math;
  if (options.opencl_flags.empty()) options.opencl_flags = nearest->variant.flags;
  return options;
}

const Bundle::PackedVariant* Bundle::find(const Variant& variant) const {
  for (const PackedVariant& packed : variants) {
    if (packed.variant == variant) return &packed;
  }
  return nullptr;
}

}  // namespace shim
