#include "kernels/source/opencl_types.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace shim::opencl_types {
namespace {

// The type that the parameter is or points to, with "unsigned int" spelt "uint".
std::string base_type(const Declaration& declaration) {
  std::string_view type = trim(declaration.type);
  if (declaration.space != Space::by_value) {
    if (!type.ends_with('*')) return "void";  // a pointer to an array, or a typedef of the pointer itself
    type = trim(type.substr(0, type.size() - 1));
  }
  if (type.starts_with("unsigned ")) return "u" + std::string(type.substr(9));
  return std::string(type);
}

bool is_native(const Declaration& declaration) {
  return declaration.image_access != ImageAccess::none || declaration.type == "sampler_t";
}

// A vector of three takes the room of four.
uint64_t vector_size(Type element, uint64_t width) { return size_of(element) * (width == 3 ? 4 : width); }

// What stands before the type in a pointer's declaration.
std::string pointer_qualifiers(const Declaration& declaration) {
  const std::string constness = declaration.is_const ? "const " : "";
  switch (declaration.space) {
    case Space::global: return "global " + constness;
    case Space::local: return "local " + constness;
    case Space::constant: return "constant ";
    case Space::by_value: break;
  }
  return "";
}

}  // namespace

std::optional<TypeLayout> built_in(std::string_view name) {
  constexpr std::pair<std::string_view, Type> kScalars[] = {
      {"char", Type::i8},  {"short", Type::i16},  {"int", Type::i32},   {"long", Type::i64},
      {"uchar", Type::u8}, {"ushort", Type::u16}, {"uint", Type::u32},  {"ulong", Type::u64},
      {"half", Type::f16}, {"float", Type::f32},  {"double", Type::f64}};
  const std::string_view scalar = name.substr(0, name.find_last_not_of("0123456789") + 1);
  uint64_t width = 1;
  if (scalar.size() < name.size()) {
    width = parse_unsigned(name.substr(scalar.size())).value_or(0);
    if (width != 2 && width != 3 && width != 4 && width != 8 && width != 16) return std::nullopt;
  }
  for (const auto& [spelling, element] : kScalars) {
    if (scalar != spelling) continue;
    const uint64_t size = vector_size(element, width);
    return TypeLayout{element, width, size, size};
  }
  return std::nullopt;
}

std::string unresolved_type(const Declaration& declaration) {
  std::string type = base_type(declaration);
  // The backend resolves a type by compiling code that names it, so the reported name must be a plain one.
  const bool is_nameable = type.find_first_of("(<[:*") == std::string::npos;
  if (is_native(declaration) || type == "void" || !is_nameable || built_in(type)) return {};
  if (declaration.space == Space::local) return {};
  return type;
}

Parameter describe(const Declaration& declaration, const TypeLayout& resolved) {
  const bool pointer = declaration.space != Space::by_value && !is_native(declaration);
  Parameter parameter;
  parameter.name = declaration.name;
  parameter.constant = declaration.space == Space::constant;
  parameter.read_only = pointer && (parameter.constant || declaration.is_const);
  parameter.type_name = pointer ? pointer_qualifiers(declaration) + declaration.type : declaration.type;
  parameter.size = sizeof(uint64_t);
  parameter.alignment = sizeof(uint64_t);
  if (is_native(declaration)) {
    parameter.type = Type::native;
    parameter.image = {image_kind_named(declaration.type), declaration.image_access};
    parameter.is_sampler = declaration.image_access == ImageAccess::none;
    return parameter;
  }

  const TypeLayout layout = built_in(base_type(declaration)).value_or(resolved);
  parameter.width = layout.width;
  if (pointer) {
    parameter.type = declaration.space == Space::local ? Type::local : Type::buffer;
    parameter.element = layout.element;
    parameter.pointee_alignment = std::max(vector_size(layout.element, layout.width), layout.alignment);
    return parameter;
  }
  parameter.size = layout.size;
  parameter.alignment = layout.alignment;
  if (is_number(layout.element) && layout.width == 1) {
    parameter.type = layout.element;
  } else if (layout.size != 0) {
    parameter.type = Type::bytes;
    parameter.element = layout.element;
  }
  return parameter;
}

}  // namespace shim::opencl_types
