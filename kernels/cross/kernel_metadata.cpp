#include "kernels/cross/kernel_metadata.hpp"

#include <algorithm>
#include <optional>

#include "kernels/source/opencl_types.hpp"
#include "support/error.hpp"

namespace shim::cross {
namespace {

using opencl_types::Space;
using opencl_types::TypeLayout;

// `base_type` has its typedefs resolved, as in "float __attribute__((ext_vector_type(4)))*". There is no result unless
// it is a built-in scalar or vector, or a pointer to one.
std::optional<TypeLayout> built_in_layout(std::string base_type) {
  if (contains(base_type, "[")) return std::nullopt;
  if (base_type.starts_with("unsigned ")) base_type.replace(0, 9, "u");
  if (base_type.starts_with("signed ")) base_type.erase(0, 7);
  std::string name = base_type.substr(0, base_type.find_first_of(" *"));
  const uint64_t width = ir::number_after(base_type, "ext_vector_type(");
  if (width != 0) name += std::to_string(width);
  return opencl_types::built_in(name);
}

TypeLayout enum_layout(uint64_t size) {
  TypeLayout layout{Type::unknown, 1, size, size};
  if (size == 4) layout.element = Type::i32;
  if (size == 8) layout.element = Type::i64;
  return layout;
}

// For any other type, the layout comes from the parameter's type and attributes in the IR.
TypeLayout layout_from_ir(const ir::Module& module, const std::string& parameter, bool is_pointer) {
  const std::string type = ir::type_at(parameter);
  uint64_t alignment = ir::number_after(parameter, " align ");
  if (const size_t byval = parameter.find("byval("); byval != std::string::npos) {  // a struct or a union
    const std::string struct_type = ir::bracketed_list(parameter, byval).front();
    return {Type::unknown, 1, module.layout_of(struct_type).size, alignment};
  }
  if (!is_pointer) return enum_layout(module.layout_of(type).size);

  // An opaque pointer states the alignment of what it points to. LLVM 14's typed pointer gives the type instead.
  if (!type.starts_with("ptr")) alignment = module.layout_of(type.substr(0, type.rfind(" addrspace("))).alignment;
  return {Type::unknown, 1, 0, std::max<uint64_t>(alignment, 1)};
}

// Profilers show the entry point's name, so it contains the kernel's, unless that has a character that PTX forbids.
std::string entry_symbol(const std::string& function, size_t index) {
  const bool has_plain_name = function[1] != '"' && !contains(function, "$");
  return has_plain_name ? "gpushim_" + ir::unquoted(function) : format("gpushim{}", index);
}

// `access` is "none" for a sampler.
Parameter describe_image_or_sampler(const std::string& name, const std::string& type, std::string_view access) {
  opencl_types::Declaration declaration{name, type};
  for (const ImageAccess one : {ImageAccess::read_only, ImageAccess::write_only, ImageAccess::read_write}) {
    if (access == name_of(one)) declaration.image_access = one;
  }
  return opencl_types::describe(declaration, {});
}

// No argument fits a pipe or a device's queue, so the kernel will be refused.
Parameter describe_missing_type(const std::string& name, const std::string& type) {
  Parameter parameter = describe_image_or_sampler(name, "sampler_t", "none");
  parameter.type_name = type;
  parameter.is_sampler = false;
  return parameter;
}

KernelInfo describe_kernel(const ir::Module& module, const std::string& function, size_t index) {
  const ir::Symbol& symbol = module.symbols.at(function);
  KernelInfo info{{}, function, symbol.parameters()};
  info.kernel.entry = entry_symbol(function, index);
  Signature& signature = info.kernel.signature;
  signature.symbol = ir::unquoted(function);
  signature.name = signature.symbol;

  const ir::Lines names = module.metadata_of(symbol, "!kernel_arg_name");
  const ir::Lines types = module.metadata_of(symbol, "!kernel_arg_type");
  const ir::Lines base_types = module.metadata_of(symbol, "!kernel_arg_base_type");
  const ir::Lines spaces = module.metadata_of(symbol, "!kernel_arg_addr_space");
  const ir::Lines qualifiers = module.metadata_of(symbol, "!kernel_arg_type_qual");
  const ir::Lines access = module.metadata_of(symbol, "!kernel_arg_access_qual");  // "none" unless it is an image
  for (size_t position = 0; position < info.parameters.size(); ++position) {
    std::string& parameter = info.parameters[position];
    parameter.erase(parameter.rfind(" %"));  // its name
    if (const bool is_pipe = contains(qualifiers.at(position), "pipe");
        is_pipe || base_types.at(position) == "queue_t") {
      signature.parameters.push_back(
          describe_missing_type(names.at(position), (is_pipe ? "pipe " : "") + types.at(position)));
      continue;
    }
    if (access.at(position) != "none" || base_types.at(position) == "sampler_t") {
      signature.parameters.push_back(
          describe_image_or_sampler(names.at(position), base_types[position], access[position]));
      continue;
    }

    const auto space = Space(parse_unsigned(spaces.at(position)).value_or(0));
    const bool is_const = contains(qualifiers.at(position), "const");
    const std::optional<TypeLayout> built_in = built_in_layout(base_types[position]);
    const TypeLayout layout = built_in ? *built_in : layout_from_ir(module, parameter, space != Space::by_value);
    signature.parameters.push_back(
        opencl_types::describe({names.at(position), types.at(position), space, is_const}, layout));
  }
  signature.lay_out();

  const ir::Lines required_size = module.metadata_of(symbol, "!reqd_work_group_size");
  for (size_t axis = 0; axis < required_size.size(); ++axis) {
    signature.required_local.at(axis) = parse_unsigned(required_size[axis]).value_or(0);
  }
  return info;
}

}  // namespace

std::string KernelInfo::input_type(size_t position) const {
  const Parameter& parameter = kernel.signature.parameters[position];
  if (parameter.image.access != ImageAccess::none) return kImageDescriptorType;
  return parameter.is_sampler ? "i64" : ir::type_at(parameters[position]);
}

KernelInfos describe_kernels(const ir::Module& module) {
  KernelInfos kernels;
  for (const std::string& name : module.definition_order) {
    const bool is_kernel = contains(module.symbols.at(name).header(), " !kernel_arg_addr_space ") &&
                           !ir::unquoted(name).starts_with(kKernelBodyPrefix);
    if (is_kernel) kernels.push_back(describe_kernel(module, name, kernels.size()));
  }
  return kernels;
}

}  // namespace shim::cross
