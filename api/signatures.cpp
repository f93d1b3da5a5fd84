// Signatures of kernels.
#include "api/boundary.hpp"
#include "kernels/bundle/bundle.hpp"
#include "runtime/kernel.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::runtime;

namespace {

std::span<const Signature> signatures_of(void* handle) {
  if (const auto* kernel = object_or_null<Kernel>(handle)) return {&kernel->signature, 1};
  if (const auto* found = object_or_null<CodeObject>(handle)) {
    const Code& code = *found->code;
    if (code.kind == CodeKind::ptx) return code.ptx.signatures;
    if (code.kind == CodeKind::bundle) return code.bundle->signatures;
    fail(Status::unsupported, "{} is {}, whose signatures are known once it is built", code.name, name_of(code.kind));
  }
  return object<Program>(handle, "object").module->native->signatures;
}

const Signature& signature_of(void* handle, uint32_t index) {
  const auto all = signatures_of(handle);
  if (index >= all.size())
    fail(Status::invalid_argument, "signature index {} is out of range: there are {} signatures", index, all.size());
  return all[index];
}

}  // namespace

gpushim_status gpushim_signature_count(void* object, uint32_t* count) {
  return guarded([&] { *required(count, "count") = uint32_t(signatures_of(object).size()); });
}

gpushim_status gpushim_signature_get(void* object, uint32_t index, gpushim_signature* signature) {
  return guarded([&] {
    gpushim_signature& result = output(signature, "signature");
    const Signature& found = signature_of(object, index);
    result.parameter_count = found.known ? int32_t(found.parameters.size()) : -1;
    result.name = found.name.c_str();
    result.symbol = found.symbol.c_str();
    std::copy(found.required_local.begin(), found.required_local.end(), result.required_local);
  });
}

gpushim_status gpushim_signature_parameter(void* object, uint32_t index, uint32_t position,
                                           gpushim_parameter* parameter) {
  return guarded([&] {
    // The struct has been released with two earlier sizes.
    constexpr size_t kFirstSize = offsetof(gpushim_parameter, width);
    constexpr size_t kSecondSize = offsetof(gpushim_parameter, image_kind);
    const bool has_first_size = required(parameter, "parameter")->struct_size == kFirstSize;
    gpushim_parameter& result = output(parameter, "parameter", has_first_size ? kFirstSize : kSecondSize);
    const Signature& signature = signature_of(object, index);
    if (position >= signature.parameters.size()) {
      fail(Status::invalid_argument, "parameter position {} is out of range: {} has {} known parameters", position,
           signature.name, signature.parameters.size());
    }
    const Parameter& found = signature.parameters[position];
    result.type = gpushim_type(found.type);
    result.element = gpushim_type(found.element);
    result.read_only = found.read_only;
    result.size = found.size;
    result.offset = found.offset;
    result.name = found.name.c_str();
    result.type_name = found.type_name.c_str();
    if (result.struct_size >= kSecondSize) result.width = found.width;
    if (result.struct_size < sizeof result) return;
    result.image_kind = uint32_t(found.image.kind);
    result.image_access = uint32_t(found.image.access);
    result.is_sampler = found.is_sampler;
    if (found.image.pixel_types == uint32_t(PixelType::real)) result.element = GPUSHIM_F32;
    if (found.image.pixel_types == uint32_t(PixelType::signed_integer)) result.element = GPUSHIM_I32;
    if (found.image.pixel_types == uint32_t(PixelType::unsigned_integer)) result.element = GPUSHIM_U32;
  });
}
