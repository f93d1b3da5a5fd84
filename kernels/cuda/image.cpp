#include "kernels/cuda/image.hpp"

#include <algorithm>

#include "kernels/cuda/binary.hpp"
#include "support/error.hpp"

namespace shim::cuda {
namespace {

void add_kernels(Image& image, const std::vector<Signature>& signatures) {
  image.lists_kernels = true;
  for (const Signature& signature : signatures) {
    if (find_by_symbol(image.signatures, signature.symbol) == nullptr) image.signatures.push_back(signature);
  }
}

}  // namespace

Image Image::of(const Code& code) {
  Image image;
  image.name = code.name;
  image.compiled_from = code.kind;
  image.bytes = code.bytes;
  if (code.kind == CodeKind::ptx) {
    refuse_opencl_ptx(code);
    std::optional<Target> target = Target::parse(code.ptx.target);
    if (!target) fail(Status::invalid_code, "{} is PTX with no .target such as sm_75", code.name);
    target->is_ptx = true;
    image.targets = {target->name()};
    image.signatures = code.ptx.signatures;
    image.globals = user_globals(code.ptx);
  } else if (code.kind == CodeKind::cubin) {
    image.targets = {cubin_target(code.bytes, code.name).name()};
    image.signatures = cubin_signatures(code.bytes, code.name);
  } else {
    image.lists_kernels = false;
    for (const FatbinPart& part : fatbin_parts(code.bytes, code.name)) {
      image.targets.push_back(part.target.name());
      if (part.is_compressed) continue;
      add_kernels(image,
                  part.target.is_ptx ? ptx::parse(part.bytes).signatures : cubin_signatures(part.bytes, code.name));
    }
    if (image.targets.empty()) fail(Status::invalid_code, "{} is a fatbin with no cubin and no PTX", code.name);
  }
  return image;
}

void refuse_opencl_ptx(const Code& code) {
  if (!code.ptx.from_nvidia_opencl) return;
  fail(Status::unsupported,
       "{} was made by NVIDIA's OpenCL compiler, and would give wrong results under CUDA, which "
       "does not set its %envreg registers: load the OpenCL C itself",
       code.name);
}

// Those are printf's strings, tables for sin, and the constants and tag objects of NVIDIA's headers.
std::vector<std::string> user_globals(const ptx::Module& module) {
  std::vector<std::string> globals = module.globals;
  constexpr std::string_view kMangledNamespaces[] = {"4cuda3std",  "4cuda3ptx",  "4cuda3__", "__cccl",
                                                     "3cub17CUB_", "3cub18CUB_", "6thrust",  "18cooperative_groups"};
  std::erase_if(globals, [&](const std::string& symbol) {
    const auto is_in_symbol = [&](std::string_view part) { return contains(symbol, part); };
    return symbol.starts_with('$') || symbol.starts_with("__") ||
           std::any_of(std::begin(kMangledNamespaces), std::end(kMangledNamespaces), is_in_symbol);
  });
  return globals;
}

}  // namespace shim::cuda
