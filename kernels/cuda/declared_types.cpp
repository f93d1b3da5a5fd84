#include "kernels/cuda/declared_types.hpp"

#include <algorithm>
#include <bit>

#include "kernels/ptx/debug_info.hpp"
#include "kernels/ptx/parser.hpp"
#include "support/demangle.hpp"
#include "support/text.hpp"

namespace shim::cuda {
namespace {

using ptx::DebugEntry;
using Tag = DebugEntry::Tag;

// What a value is made of.
struct Elements {
  Type type = Type::unknown;
  uint64_t width = 1;
  uint64_t alignment = 1;
};

Type number_type(const TypeSet& types, uint64_t size) {
  for (int32_t value = 0; is_valid(Type(value)); ++value) {
    if (types.contains(Type(value)) && size_of(Type(value)) == size) return Type(value);
  }
  return Type::unknown;
}

// NVRTC 12 gives a type in a namespace, or a template, its mangled name.
std::string name_of(const DebugEntry& type) { return demangled_name(type.name); }

// `name` is a vector's without its width, or what is between a complex number's brackets.
Elements number_named(std::string_view name) {
  constexpr std::pair<std::string_view, Type> kNumbers[] = {
      {"char", Type::i8},   {"uchar", Type::u8},   {"short", Type::i16},    {"ushort", Type::u16},
      {"int", Type::i32},   {"uint", Type::u32},   {"longlong", Type::i64}, {"ulonglong", Type::u64},
      {"float", Type::f32}, {"double", Type::f64}, {"__half", Type::f16}};
  for (const auto& [known, type] : kNumbers) {
    if (name == known) return {type, 1, size_of(type)};
  }
  if (name == "__nv_bfloat16") return {Type::u16, 1, 2};  // the bindings pass its bits
  if (name != "long" && name != "ulong") return {};
  return {number_type(name == "long" ? kSignedTypes : kUnsignedTypes, sizeof(long)), 1,
          sizeof(long)};  // as on the host
}

// CUDA's halves, vectors and complex numbers are structs. They are known by name, since the compiler leaves out the
// members of a struct that is only pointed to. Any other struct has no element type.
Elements elements_of_struct(std::string_view name) {
  if (name == "__half" || name == "__nv_bfloat16") return number_named(name);
  if (name == "dim3") return number_named("uint");
  uint64_t max_alignment = 16;
  uint64_t width = 2;
  const size_t bracket = name.find('<');
  if (bracket != name.npos) {
    if (name.substr(0, bracket) != "complex" && !name.substr(0, bracket).ends_with("::complex")) return {};
    name = name.substr(bracket + 1, name.size() - bracket - 2);
  } else {
    if (name.ends_with("_32a")) max_alignment = 32;
    if (name.ends_with("_16a") || name.ends_with("_32a")) name.remove_suffix(4);
    if (name.empty() || name.back() < '1' || name.back() > '4') return {};
    width = uint64_t(name.back() - '0');
    name.remove_suffix(1);
  }
  Elements elements = number_named(name);
  // CUDA does not pad a vector of three. It is three numbers in a row, and a width of 3 would say otherwise.
  if (elements.type == Type::unknown || width == 3) return elements;
  elements.width = width;
  elements.alignment = std::min(width * elements.alignment, max_alignment);
  return elements;
}

class DeclaredTypes {
 public:
  DeclaredTypes(const ptx::DebugEntries& entries, const std::string& symbol)
      : entries_(entries), mangled_parameters_(demangle(symbol).parameters.value_or("")) {}

  // The compiled kernel has given each parameter its size and offset already.
  void describe(const DebugEntry& function, Signature& signature) const {
    const std::vector<const DebugEntry*> declared = children(function, Tag::parameter);
    if (declared.size() != signature.parameters.size()) return;
    for (size_t position = 0; position < declared.size(); ++position) {
      describe(*declared[position], signature.parameters[position]);
    }
  }

 private:
  // No entry means void.
  const DebugEntry& type_of(const DebugEntry& entry) const {
    const auto found = entries_.find(entry.type);
    return found != entries_.end() ? found->second : void_;
  }

  std::vector<const DebugEntry*> children(const DebugEntry& parent, Tag tag) const {
    std::vector<const DebugEntry*> found;
    for (const uint64_t offset : parent.children) {
      if (entries_.at(offset).tag == tag) found.push_back(&entries_.at(offset));
    }
    return found;
  }

  // Whether it only qualifies, renames or repeats another type.
  static bool is_wrapper(const DebugEntry& type) {
    return type.tag == Tag::type_alias || type.tag == Tag::const_type || type.tag == Tag::volatile_type ||
           type.tag == Tag::restrict_type || type.tag == Tag::array;
  }

  const DebugEntry& unwrapped(const DebugEntry& type) const {
    return is_wrapper(type) ? unwrapped(type_of(type)) : type;
  }

  bool is_const(const DebugEntry& type) const {
    return type.tag == Tag::const_type || (is_wrapper(type) && is_const(type_of(type)));
  }

  std::string spelling(const DebugEntry& type) const {
    if (!type.name.empty()) return name_of(type);
    const auto qualified = [&](const char* word) {
      const std::string inner = spelling(type_of(type));
      return inner.ends_with('*') ? format("{} {}", inner, word) : format("{} {}", word, inner);
    };
    switch (type.tag) {
      case Tag::pointer: return spelling(type_of(type)) + '*';
      case Tag::reference: return spelling(type_of(type)) + '&';
      case Tag::const_type: return qualified("const");
      case Tag::volatile_type: return qualified("volatile");
      case Tag::restrict_type: return spelling(type_of(type));
      case Tag::array: return spelling(type_of(type)) + array_bounds(type);
      case Tag::function_type: return "function";
      case Tag::enumeration: return "enum";
      default: return &type == &void_ ? "void" : "struct";
    }
  }

  std::string array_bounds(const DebugEntry& array) const {
    std::string bounds;
    for (const uint64_t offset : array.children) bounds += format("[{}]", entries_.at(offset).count);
    return bounds;
  }

  // Whether a struct only has the name of one of CUDA's. NVRTC 13 leaves out its namespace, but a symbol has that.
  bool is_users_own(const DebugEntry& type) const {
    const std::string name = name_of(type);
    const Elements elements = elements_of_struct(name);
    const uint64_t count = name.ends_with('3') ? 3 : elements.width;
    const bool has_other_size = type.size != 0 && type.size != count * size_of(elements.type);
    return has_other_size || (!contains(name, "<") && contains(mangled_parameters_, "::" + name));
  }

  Elements elements_of(const DebugEntry& declared) const {
    const DebugEntry& type = unwrapped(declared);
    if (type.tag == Tag::pointer) return {Type::u64, 1, sizeof(uint64_t)};
    if (type.tag == Tag::enumeration) return {number_type(kSignedTypes, type.size), 1, std::bit_ceil(type.size)};
    if (type.tag != Tag::base_type) return is_users_own(type) ? Elements() : elements_of_struct(name_of(type));
    using Encoding = DebugEntry::Encoding;
    TypeSet kind = kUnsignedTypes;
    if (type.encoding == Encoding::real) kind = kRealTypes;
    if (type.encoding == Encoding::signed_integer || type.encoding == Encoding::signed_char) kind = kSignedTypes;
    return {number_type(kind, type.size), 1, std::bit_ceil(type.size)};
  }

  void describe(const DebugEntry& declared, Parameter& parameter) const {
    const DebugEntry* written = &type_of(declared);
    if (written->tag == Tag::const_type) written = &type_of(*written);  // that means nothing to the caller
    parameter.name = declared.name;
    parameter.type_name = spelling(*written);

    const DebugEntry& type = unwrapped(*written);
    const bool is_pointer = type.tag == Tag::pointer || type.tag == Tag::reference;
    // An enumeration's sign is not recorded, and a function's address is not a buffer. PTX's type suits both.
    if (type.tag == Tag::enumeration && type.size == sizeof(uint64_t)) {  // there PTX's type would take a buffer too
      parameter.type = Type::i64;
      parameter.from_compiled_code = false;
    }
    if (type.tag == Tag::enumeration || (is_pointer && unwrapped(type_of(type)).tag == Tag::function_type)) return;
    parameter.from_compiled_code = false;

    const Elements elements = elements_of(is_pointer ? type_of(type) : type);
    const bool is_one_number = type.tag == Tag::base_type || type.name == "__half";
    if (is_one_number && elements.type != Type::unknown) {
      parameter.type = elements.type;
      return;
    }
    parameter.type = is_pointer ? Type::buffer : Type::bytes;
    parameter.element = elements.type;
    parameter.width = elements.width;
    if (!is_pointer) return;
    parameter.pointee_alignment = elements.alignment;
    parameter.read_only = is_const(type_of(type));
  }

  const ptx::DebugEntries& entries_;
  const std::string mangled_parameters_;  // such as "my::float4*, int"
  const DebugEntry void_;
};

}  // namespace

std::vector<Signature> declared_signatures(std::string_view debug_ptx) {
  const ptx::DebugEntries entries = ptx::read_debug_info(debug_ptx);
  std::map<std::string_view, const DebugEntry*> functions;
  for (const auto& [offset, entry] : entries) {
    if (entry.tag == Tag::function) functions.emplace(entry.symbol, &entry);
  }
  std::vector<Signature> signatures = ptx::parse(debug_ptx).signatures;
  for (Signature& signature : signatures) {
    const auto found = functions.find(signature.symbol);
    if (found != functions.end()) DeclaredTypes(entries, signature.symbol).describe(*found->second, signature);
  }
  return signatures;
}

}  // namespace shim::cuda
