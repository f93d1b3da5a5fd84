// Makes signatures from kernels' declarations (declarations.hpp) and the layouts of their types (type_probe.hpp).
#include "backends/opencl/signatures.hpp"

#include "backends/opencl/binary_cache.hpp"
#include "backends/opencl/declarations.hpp"
#include "backends/opencl/type_probe.hpp"
#include "kernels/source/image_uses.hpp"
#include "kernels/source/tokenizer.hpp"

namespace shim::opencl {
namespace {

bool has_token(std::string_view text, std::string_view wanted) {
  Tokenizer tokens(text, Tokenizer::Language::c);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == wanted) return true;
  }
  return false;
}

// PoCL renames the built-in functions with macros, which also turn a kernel or a parameter called `dot` into `_cl_dot`.
// This takes the prefix off again, unless the user wrote it.
std::string name_in_source(const Builder& builder, const std::string& reported) {
  constexpr std::string_view kPrefix = "_cl_";
  if (!builder.context.cl.is_pocl() || !reported.starts_with(kPrefix)) return reported;
  bool user_wrote_it = has_token(builder.source.text, reported);
  for (const Source::Header& header : builder.source.headers) user_wrote_it |= has_token(header.text, reported);
  return user_wrote_it ? reported : reported.substr(kPrefix.size());
}

// The typedefs and structs among the kernels' parameters.
TypesToProbe unresolved_types_of(const std::vector<DeclaredKernel>& kernels) {
  TypesToProbe types;
  for (const DeclaredKernel& kernel : kernels) {
    for (const opencl_types::Declaration& parameter : kernel.parameters) {
      const std::string type = opencl_types::unresolved_type(parameter);
      if (!type.empty()) types[type] |= parameter.space == opencl_types::Space::by_value;
    }
  }
  return types;
}

// A type that is missing from `layouts` gets an empty layout, which means that it is unknown.
Signature signature_of(const Builder& builder, const DeclaredKernel& kernel, TypeLayouts& layouts) {
  Signature signature{kernel.name, name_in_source(builder, kernel.name), true, {}, kernel.required_local};
  for (opencl_types::Declaration parameter : kernel.parameters) {
    parameter.name = name_in_source(builder, parameter.name);
    signature.parameters.push_back(
        opencl_types::describe(parameter, layouts[opencl_types::unresolved_type(parameter)]));
  }
  signature.lay_out();
  return signature;
}

// Drivers do not say how a kernel uses an image, or what a typedef of one stands for. The source is read for that only
// if a kernel has an image.
void describe_images(const Builder& builder, std::vector<BuiltKernel>& kernels) {
  if (builder.flags_may_define_macros) return;
  std::optional<ImageUses> uses;
  for (BuiltKernel& kernel : kernels) {
    for (Parameter& parameter : kernel.signature.parameters) {
      ImageParameter& image = parameter.image;
      if (image.access == ImageAccess::none) continue;
      if (!uses) uses.emplace(builder.source);
      image.pixel_types = uses->pixel_types(kernel.signature.name, parameter.name);
      if (image.kind == ImageKind::none) image.kind = uses->kind_of_typedef(parameter.type_name);
    }
  }
}

}  // namespace

BuiltProgram build_with_signatures(const Builder& builder) {
  Builder::Result result = build_through_cache(builder, [&] { return build_with_declarations(builder); });
  BuiltProgram built{std::move(result.program), std::move(result.log), {}};
  auto declared_kernels = sections::read<std::vector<DeclaredKernel>>(result.declarations);
  TypeLayouts layouts = probe_types(builder, unresolved_types_of(declared_kernels));
  for (DeclaredKernel& declared : declared_kernels) {
    Signature signature = signature_of(builder, declared, layouts);
    Owned<cl_kernel> kernel = create_kernel(builder.context.cl, built.program.get(), declared.name.c_str());
    built.kernels.push_back(
        {std::move(kernel), std::move(signature), std::move(declared.value_types), std::move(declared.attributes)});
  }
  describe_images(builder, built.kernels);
  return built;
}

}  // namespace shim::opencl
