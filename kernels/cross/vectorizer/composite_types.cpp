#include "kernels/cross/vectorizer/composite_types.hpp"

#include "kernels/cross/vectorizer/scalar_code.hpp"
#include "kernels/signature.hpp"
#include "support/text.hpp"

namespace shim::cross::vectorizer {
namespace {

// A larger value is better left in memory.
constexpr uint64_t kMaxMembers = 256;

bool is_pointer(std::string_view type) { return type.ends_with('*') || type.starts_with("ptr"); }

const std::string& definition_of(const ir::Module& module, const std::string& type) {
  return type.starts_with('%') && !is_pointer(type) ? module.types.at(type) : type;
}

void append(ir::Lines& list, const ir::Lines& more) { list.insert(list.end(), more.begin(), more.end()); }

}  // namespace

bool is_struct(const ir::Module& module, const std::string& type) {
  const std::string& definition = definition_of(module, type);
  return !is_pointer(type) && (definition.starts_with('{') || definition.starts_with("<{"));
}

std::string type_of_member(const ir::Module& module, const std::string& type, uint64_t index) {
  if (is_struct(module, type)) return ir::bracketed_list(definition_of(module, type)).at(index);
  return ir::type_at(std::string_view(type).substr(type.find(" x ") + 3));
}

ir::Lines members_of(const ir::Module& module, const std::string& type) {
  if (is_struct(module, type)) return ir::bracketed_list(definition_of(module, type));
  if (is_pointer(type) || type.find_first_of("<[") != 0) return {};
  const uint64_t count = ir::number_after(type, type.substr(0, 1));
  if (count == 0 || count > kMaxMembers) throw NotVectorized{"it has a value of the type " + type};
  ir::Lines elements(count, type_of_member(module, type, 0));
  return elements;
}

uint64_t offset_of_member(const ir::Module& module, const std::string& type, uint64_t index) {
  if (!is_struct(module, type)) return index * module.layout_of(type_of_member(module, type, 0)).size;
  const bool is_packed = definition_of(module, type).starts_with('<');
  const ir::Lines members = members_of(module, type);
  uint64_t offset = 0;
  for (uint64_t member = 0;; ++member) {
    const ir::Layout layout = module.layout_of(members.at(member));
    if (!is_packed) offset = round_up(offset, layout.alignment);
    if (member == index) return offset;
    offset += layout.size;
  }
}

ir::Lines scalar_types_of(const ir::Module& module, const std::string& type) {
  if (is_pointer(type)) return {"i64"};
  if (type == "void") return {};
  if (type == "float" || type == "double" || is_integer(type)) return {type};
  ir::Lines types;
  for (const std::string& member : members_of(module, type)) append(types, scalar_types_of(module, member));
  if (types.empty()) throw NotVectorized{"it has a value of the type " + type};
  return types;
}

ir::Lines scalars_of_constant(const ir::Module& module, const std::string& type, std::string_view constant) {
  const size_t count = scalar_types_of(module, type).size();
  const auto repeated = [&](const std::string& scalar) { return ir::Lines(count, scalar); };
  // Poison would spread to the whole of an integer that is put together from several scalars.
  if (constant == "undef" || constant == "poison") return repeated("undef");
  if (constant == "zeroinitializer" || constant == "null") return repeated("zeroinitializer");
  // Without its cast, an address is spelled in only one way.
  if (is_pointer(type) && constant.starts_with("bitcast (")) {
    const std::string cast = ir::bracketed_list(constant).at(0);
    return {format("ptrtoint ({} to i64)", cast.substr(0, cast.rfind(" to ")))};
  }
  if (is_pointer(type)) return {format("ptrtoint ({} {} to i64)", type, constant)};
  if (members_of(module, type).empty()) return {std::string(constant)};

  // Each member is written with its type. A splat names one for all.
  const bool is_splat = constant.starts_with("splat (");
  if (!is_splat && constant.find_first_of("<[{") != 0) throw NotVectorized{format("it has the constant {}", constant)};
  const size_t bracket_size = constant.starts_with("<{") ? 2 : 1;
  const ir::Lines members =
      is_splat ? ir::bracketed_list(constant)
               : ir::split_list(trim(constant.substr(bracket_size, constant.size() - 2 * bracket_size)));
  ir::Lines scalars;
  for (const std::string& member : members) {
    const std::string member_type = ir::type_at(member);
    append(scalars,
           scalars_of_constant(module, member_type, trim(std::string_view(member).substr(member_type.size()))));
  }
  return is_splat ? repeated(scalars.at(0)) : scalars;
}

std::string CompositeWriter::write(const std::string& instruction) {
  std::string name = format("%part{}", count_);
  ++count_;
  code += format("{} = {}\n", name, instruction);
  return name;
}

ir::Lines CompositeWriter::unpack(const std::string& type, const std::string& value) {
  if (is_pointer(type)) return {write(format("ptrtoint {} {} to i64", type, value))};
  const ir::Lines members = members_of(module_, type);
  if (members.empty()) return {value};
  const bool is_vector = ir::lanes_of(type) != 0;
  ir::Lines scalars;
  for (size_t index = 0; index < members.size(); ++index) {
    const std::string member = write(is_vector ? format("extractelement {} {}, i32 {}", type, value, index)
                                               : format("extractvalue {} {}, {}", type, value, index));
    append(scalars, unpack(members[index], member));
  }
  return scalars;
}

std::string CompositeWriter::pack(const std::string& type, ir::Lines::const_iterator& next) {
  const ir::Lines members = members_of(module_, type);
  if (members.empty()) {
    const std::string& scalar = *next;
    ++next;
    return is_pointer(type) ? write(format("inttoptr i64 {} to {}", scalar, type)) : scalar;
  }
  const bool is_vector = ir::lanes_of(type) != 0;
  std::string whole = "undef";
  for (size_t index = 0; index < members.size(); ++index) {
    const std::string operands = format("{} {}, {} {}", type, whole, members[index], pack(members[index], next));
    whole = write(is_vector ? format("insertelement {}, i32 {}", operands, index)
                            : format("insertvalue {}, {}", operands, index));
  }
  return whole;
}

}  // namespace shim::cross::vectorizer
