#include "kernels/cuda/image.hpp"

#include <algorithm>

#include "kernels/cuda/binary.hpp"
#include "support/error.hpp"

namespace shim::cuda {
namespace {

// `bytes` are a cubin or PTX.
void add_contents(Image& image, std::string_view bytes, bool is_ptx) {
  ptx::Module contents = is_ptx ? ptx::parse(bytes) : ptx::Module();
  if (!is_ptx) {
    contents.signatures = cubin_signatures(bytes, image.name);
    contents.globals = cubin_globals(bytes, image.name);
  }
  image.lists_kernels = true;
  for (const Signature& signature : contents.signatures) {
    if (find_by_symbol(image.signatures, signature.symbol) == nullptr) image.signatures.push_back(signature);
  }
  for (const std::string& symbol : user_globals(contents.globals)) {
    if (std::count(image.globals.begin(), image.globals.end(), symbol) == 0) image.globals.push_back(symbol);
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
    image.globals = user_globals(code.ptx.globals);
  } else if (code.kind == CodeKind::cubin) {
    image.targets = {cubin_target(code.bytes, code.name).name()};
    add_contents(image, code.bytes, false);
  } else {
    image.lists_kernels = false;
    for (const FatbinPart& part : fatbin_parts(code.bytes, code.name)) {
      image.targets.push_back(part.target.name());
      if (!part.is_compressed) add_contents(image, part.bytes, part.target.is_ptx);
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
std::vector<std::string> user_globals(std::vector<std::string> globals) {
  constexpr std::string_view kMangledNamespaces[] = {"4cuda3std", "4cuda3ptx",           "4cuda3__", "__cccl", "CUB_",
                                                     "6thrust",   "18cooperative_groups"};
  std::erase_if(globals, [&](const std::string& symbol) {
    const auto is_in_symbol = [&](std::string_view part) { return contains(symbol, part); };
    return symbol.starts_with('$') || symbol.starts_with("__") ||
           std::any_of(std::begin(kMangledNamespaces), std::end(kMangledNamespaces), is_in_symbol);
  });
  return globals;
}

}  // namespace shim::cuda
