#include "kernels/cross/vectorizer/instruction_reader.hpp"

#include <algorithm>
#include <bit>

#include "kernels/cross/vectorizer/composite_types.hpp"
#include "kernels/signature.hpp"
#include "support/text.hpp"

namespace shim::cross::vectorizer {
namespace {

// Each list has a space before and after every word.
constexpr std::string_view kArithmetic =
    " add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv fneg freeze ";
constexpr std::string_view kCasts =
    " trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp bitcast addrspacecast ptrtoint inttoptr ";
// All the operands of these have the result's type. The last three also take a flag, which makes some results poison.
constexpr std::string_view kVectorIntrinsics =
    " fmuladd fma sqrt fabs copysign minnum maxnum floor ceil trunc rint round smin smax umin umax ctpop bswap "
    "bitreverse fshl fshr sadd.sat uadd.sat ssub.sat usub.sat fptosi.sat fptoui.sat abs ctlz cttz ";
// These only tell the optimiser something.
constexpr std::string_view kHints = " assume lifetime.start lifetime.end experimental.noalias.scope.decl ";
// Other flags, such as nsw, are dropped: they do not hold for the lanes that are not active.
constexpr std::string_view kFastMathFlags = " fast reassoc nnan ninf nsz arcp contract afn ";
constexpr std::string_view kOrderings = " unordered monotonic acquire seq_cst ";  // those that a load may have

bool is_among(std::string_view word, std::string_view list) { return contains(list, format(" {} ", word)); }

// Such as "sadd.sat" for "@llvm.sadd.sat.v4i32". It is empty for any other function.
std::string intrinsic_name(std::string_view function) {
  constexpr std::string_view kPrefix = "@llvm.";
  if (!function.starts_with(kPrefix)) return "";
  ir::Lines words;
  for (const std::string_view word : split(function.substr(kPrefix.size()), '.')) {
    const bool names_a_type = word.find_first_of("0123456789") != word.npos;
    if (!names_a_type) words.emplace_back(word);
  }
  return join(words, ".");
}

// A value is a name, a single word, a bracket, or an expression such as "bitcast (...)" or "add nsw (...)".
bool starts_with_attribute(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(' '));
  const std::string_view rest = after_first_word(text);
  const bool is_expression =
      rest.starts_with('(') || is_among(word, kArithmetic) || is_among(word, " getelementptr icmp fcmp ");
  return text[0] >= 'a' && text[0] <= 'z' && !rest.empty() && !is_expression;
}

std::string integer_type(uint64_t bits) { return format("i{}", bits); }

// The value of a constant index, or nothing.
std::optional<uint64_t> constant_index(const Value& value) {
  return value.text == "zeroinitializer" ? 0 : parse_unsigned(value.text);
}

}  // namespace

Composite InstructionReader::value_of(const std::string& type, std::string_view value) {
  if (value.starts_with('%')) return {type, composites_.at(std::string(value)).scalars};
  const ir::Lines types = scalar_types_of(module_, type);
  const ir::Lines constants = scalars_of_constant(module_, type, value);
  Composite result{type, {}};
  for (size_t index = 0; index < types.size(); ++index) {
    result.scalars.push_back(code_.add_constant(types[index], constants.at(index)));
  }
  return result;
}

Composite InstructionReader::operand(std::string_view text) {
  const std::string type = ir::type_at(text);
  text = trim(text.substr(type.size()));
  while (starts_with_attribute(text))
    text = after_first_word(text.starts_with("align ") ? after_first_word(text) : text);
  return value_of(type, text);
}

ValueId InstructionReader::compute(Kind kind, std::string opcode, const std::string& type, ValueIds operands,
                                   std::string flags) {
  const ValueId result = code_.add_value(type, block);
  code_.blocks[block].operations.push_back({kind, std::move(opcode), std::move(operands), {result}, std::move(flags)});
  return result;
}

ValueId InstructionReader::converted(const char* opcode, ValueId value, const std::string& type) {
  return code_.values[value].type == type ? value : compute(Kind::cast, opcode, type, {value});
}

ValueIds InstructionReader::new_results(const std::string& type) {
  ValueIds results;
  for (const std::string& scalar : scalar_types_of(module_, type)) results.push_back(code_.add_value(scalar, block));
  return results;
}

void InstructionReader::read(const std::string& line) {
  const size_t count_before = code_.blocks[block].operations.size();
  const ir::Instruction instruction(line);
  Composite result = result_of(line);
  if (!instruction.result.empty()) define(instruction.result, std::move(result));

  // A CPU's addressing modes do most of the work of the first three.
  const bool is_free = is_among(instruction.opcode, " getelementptr sext zext bitcast ");
  if (!is_free && code_.blocks[block].operations.size() > count_before) code_.blocks[block].scalar_cost += 1;
}

Composite InstructionReader::result_of(const std::string& line) {
  const ir::Instruction instruction(line);
  const std::string_view opcode = instruction.opcode;
  const Modifiers modifiers(instruction.rest);
  if (is_among(opcode, kArithmetic) || opcode == "icmp" || opcode == "fcmp") return arithmetic(opcode, modifiers);
  if (is_among(opcode, kCasts)) return cast(opcode, modifiers);
  if (opcode == "call") return call(line, modifiers);
  if (opcode == "fence") return serial(line, "void");

  const ir::Lines operands = ir::split_list(modifiers.rest);
  const bool is_plain = modifiers.words.empty();  // neither atomic nor volatile
  if (opcode == "load") return read_at(operands.at(1), is_plain ? load(operands) : serial(line, operands.at(0)));
  if (opcode == "store" && !is_plain) return serial(line, "void");
  if (opcode == "store") {
    store(operands);
    return {};
  }
  if (opcode == "select") {
    const std::vector choice{operand(operands.at(0)), operand(operands.at(1)), operand(operands.at(2))};
    return elementwise(Kind::select, "select", choice[1].type, choice, modifiers);
  }
  if (opcode == "getelementptr") return address(operands);
  if (is_among(opcode, " extractelement insertelement ")) return vector_member(opcode, operands);
  if (opcode == "shufflevector") return shuffle(operands);
  if (is_among(opcode, " extractvalue insertvalue ")) return struct_member(opcode, operands);
  if (opcode == "alloca") return private_variable(line, operands);
  if (opcode == "atomicrmw") return read_at(operands.at(0), serial(line, ir::type_at(operands.at(1))));
  if (opcode == "cmpxchg") return compare_and_exchange(line, operands);
  throw NotVectorized{format("it has the instruction {}", opcode)};
}

// An operand with one scalar serves every element, as the condition of a select may.
Composite InstructionReader::elementwise(Kind kind, const std::string& opcode, const std::string& type,
                                         const std::vector<Composite>& operands, const Modifiers& modifiers) {
  std::string flags;
  for (const std::string& word : modifiers.words) {
    if (is_among(word, kFastMathFlags)) flags += word + ' ';
  }
  Composite result{type, {}};
  for (const std::string& scalar_type : scalar_types_of(module_, type)) {
    ValueIds scalars;
    for (const Composite& one : operands) scalars.push_back(one.scalars[result.scalars.size() % one.scalars.size()]);
    result.scalars.push_back(compute(kind, opcode, scalar_type, scalars, flags));
  }
  return result;
}

// Only the first operand is written with its type.
Composite InstructionReader::arithmetic(std::string_view opcode, const Modifiers& modifiers) {
  const ir::Lines texts = ir::split_list(modifiers.rest);
  std::vector operands{operand(texts.at(0))};
  const std::string type = operands[0].type;
  if (texts.size() > 1) operands.push_back(value_of(type, texts[1]));
  if (!opcode.ends_with("cmp")) return elementwise(Kind::arithmetic, std::string(opcode), type, operands, modifiers);

  const std::string result_type = ir::lanes_of(type) != 0 ? format("<{} x i1>", ir::lanes_of(type)) : "i1";
  return elementwise(Kind::compare, format("{} {}", opcode, modifiers.words.back()), result_type, operands, modifiers);
}

Composite InstructionReader::cast(std::string_view opcode, const Modifiers& modifiers) {
  constexpr std::string_view kTo = " to ";
  const size_t to = modifiers.rest.rfind(kTo);
  const Composite source = operand(modifiers.rest.substr(0, to));
  const std::string type(modifiers.rest.substr(to + kTo.size()));
  if (opcode == "bitcast" || opcode == "addrspacecast") return reinterpret(source.scalars, type);
  if (opcode != "ptrtoint" && opcode != "inttoptr") {
    return elementwise(Kind::cast, std::string(opcode), type, {source}, Modifiers(""));
  }
  const std::string scalar_type = scalar_types_of(module_, type).front();
  Composite result{type, {}};
  for (const ValueId scalar : source.scalars) {
    const bool widens = bits_of(code_.values[scalar].type) < bits_of(scalar_type);
    result.scalars.push_back(converted(widens ? "zext" : "trunc", scalar, scalar_type));
  }
  return result;
}

// The same bits as another type. Every target is little-endian.
Composite InstructionReader::reinterpret(const ValueIds& scalars, const std::string& type) {
  const ir::Lines types = scalar_types_of(module_, type);
  const uint64_t from_bits = bits_of(code_.values[scalars.front()].type);
  const uint64_t to_bits = bits_of(types.front());
  if (std::max(from_bits, to_bits) % std::min(from_bits, to_bits) != 0) throw NotVectorized{"it casts bits to " + type};

  const std::string wide = integer_type(std::max(from_bits, to_bits));
  const auto piece_at = [&](uint64_t bit) {
    return converted("bitcast", scalars[bit / from_bits], integer_type(from_bits));
  };
  Composite result{type, {}};
  for (uint64_t bit = 0; bit < types.size() * to_bits; bit += to_bits) {
    ValueId bits = from_bits == to_bits ? scalars[bit / from_bits] : converted("zext", piece_at(bit), wide);
    for (uint64_t shift = from_bits; shift < to_bits; shift += from_bits) {
      const ValueId piece = converted("zext", piece_at(bit + shift), wide);
      const ValueId shifted = compute(Kind::arithmetic, "shl", wide, {piece, integer(wide, int64_t(shift))});
      bits = compute(Kind::arithmetic, "or", wide, {bits, shifted});
    }
    if (from_bits > to_bits) {
      bits = compute(Kind::arithmetic, "lshr", wide, {bits, integer(wide, int64_t(bit % from_bits))});
      bits = converted("trunc", bits, integer_type(to_bits));
    }
    result.scalars.push_back(converted("bitcast", bits, types.front()));
  }
  return result;
}

// An index that is not a constant takes a comparison for each element.
Composite InstructionReader::vector_member(std::string_view opcode, const ir::Lines& operands) {
  Composite vector = operand(operands.at(0));
  const bool inserts = opcode == "insertelement";
  const ValueId index = operand(operands.back()).scalars.at(0);
  const std::optional<uint64_t> constant = constant_index(code_.values[index]);
  const std::string index_type = code_.values[index].type;
  const std::string type = code_.values[vector.scalars[0]].type;
  ValueId element = inserts ? operand(operands.at(1)).scalars.at(0) : vector.scalars[0];
  for (size_t position = 0; position < vector.scalars.size(); ++position) {
    if (constant && *constant != position) continue;
    const ValueId from = inserts ? element : vector.scalars[position];
    ValueId& to = inserts ? vector.scalars[position] : element;
    if (constant) {
      to = from;
    } else {
      const ValueId is_here = compute(Kind::compare, "icmp eq", "i1", {index, integer(index_type, int64_t(position))});
      to = compute(Kind::select, "select", type, {is_here, from, to});
    }
  }
  return inserts ? vector : Composite{ir::element_of(vector.type), {element}};
}

Composite InstructionReader::shuffle(const ir::Lines& operands) {
  Composite both = operand(operands.at(0));
  for (const ValueId scalar : operand(operands.at(1)).scalars) both.scalars.push_back(scalar);
  const std::string scalar_type = code_.values[both.scalars[0]].type;
  ValueIds chosen;
  for (const ValueId index : operand(operands.at(2)).scalars) {
    const std::optional<uint64_t> position = constant_index(code_.values[index]);
    chosen.push_back(position ? both.scalars.at(*position) : code_.add_constant(scalar_type, "undef"));
  }
  return {format("<{} x {}>", chosen.size(), ir::element_of(both.type)), chosen};
}

Composite InstructionReader::struct_member(std::string_view opcode, const ir::Lines& operands) {
  Composite whole = operand(operands.at(0));
  const bool inserts = opcode == "insertvalue";
  std::string type = whole.type;
  auto first = whole.scalars.begin();
  for (size_t position = inserts ? 2 : 1; position < operands.size(); ++position) {
    const ir::Lines members = members_of(module_, type);
    const uint64_t index = parse_unsigned(operands[position]).value();
    for (uint64_t before = 0; before < index; ++before) first += scalar_types_of(module_, members[before]).size();
    type = members.at(index);
  }
  if (!inserts) return {type, ValueIds(first, first + scalar_types_of(module_, type).size())};
  std::ranges::copy(operand(operands.at(1)).scalars, first);
  return whole;
}

// The operands of getelementptr are the type that is pointed to, the pointer, and the indices.
Composite InstructionReader::address(const ir::Lines& operands) {
  const Composite base = operand(operands.at(1));
  ValueId sum = base.scalars.at(0);
  uint64_t offset = 0;
  std::string type = format("[1 x {}]", operands[0]);
  for (size_t position = 2; position < operands.size(); ++position) {
    const Composite index = operand(operands[position]);
    if (ir::lanes_of(base.type) + ir::lanes_of(index.type) != 0) throw NotVectorized{"it has a vector of pointers"};
    const std::optional<uint64_t> constant = constant_index(code_.values[index.scalars[0]]);
    if (constant) {
      offset += offset_of_member(module_, type, *constant);
    } else {
      const ValueId size = integer("i64", int64_t(offset_of_member(module_, type, 1)));
      const ValueId bytes = compute(Kind::arithmetic, "mul", "i64", {converted("sext", index.scalars[0], "i64"), size});
      sum = compute(Kind::arithmetic, "add", "i64", {sum, bytes});
    }
    type = type_of_member(module_, type, constant.value_or(0));
  }
  if (offset != 0) sum = compute(Kind::arithmetic, "add", "i64", {sum, integer("i64", int64_t(offset))});

  // A typed pointer keeps its address space, which follows the type that it points to.
  const bool is_opaque = !base.type.ends_with('*');
  return {is_opaque ? base.type : type + base.type.substr(operands[0].size()), {sum}};
}

Composite InstructionReader::private_variable(const std::string& line, const ir::Lines& operands) {
  if (operands.size() != 2) throw NotVectorized{"it has a private array whose size is not constant"};
  const uint64_t alignment = ir::number_after(line, ", align ");
  const ValueId address = code_.add_constant("i64", format("%private{}", code_.private_variables.size()));
  const uint64_t size = std::max<uint64_t>(module_.layout_of(operands[0]).size, 1);
  code_.private_variables.push_back({address, round_up(size, alignment), alignment});
  return {ir::pointer_to(operands[0]), {address}};
}

// Small elements, such as those of a uchar4, are accessed as whole words. Shifts are cheaper than shuffles of bytes.
std::string InstructionReader::type_in_memory(const std::string& type) const {
  const uint64_t count = ir::lanes_of(type);
  const ir::Lines types = scalar_types_of(module_, type);
  const uint64_t bits = bits_of(types.front());
  const bool is_scalar_or_vector = count != 0 || members_of(module_, type).empty();
  if (!is_scalar_or_vector || bits < 8 || bits > 64 || !std::has_single_bit(bits) ||
      count * bits > 8 * kMaxAccessSize) {
    throw NotVectorized{"it has the type " + type + " in memory"};
  }
  if (bits >= 32 || !std::has_single_bit(count)) return type;
  const uint64_t word_bits = std::min<uint64_t>(count * bits, 32);
  return format("<{} x i{}>", count * bits / word_bits, word_bits);
}

Composite InstructionReader::load(const ir::Lines& operands) {
  const ValueIds address = operand(operands.at(1)).scalars;
  const ValueIds elements = new_results(type_in_memory(operands[0]));
  add_access({Kind::load, "load", address, elements}, operands.at(2));
  return reinterpret(elements, operands[0]);
}

void InstructionReader::store(const ir::Lines& operands) {
  Composite value = operand(operands.at(0));
  const std::string stored_type = type_in_memory(value.type);
  // One element may be poison, as a float that is out of a uchar's range becomes. It must not spoil the rest of its
  // word.
  if (stored_type != value.type) value = elementwise(Kind::arithmetic, "freeze", value.type, {value}, Modifiers(""));
  ValueIds scalars = reinterpret(value.scalars, stored_type).scalars;
  scalars.insert(scalars.begin(), operand(operands.at(1)).scalars.at(0));
  add_access({Kind::store, "store", scalars}, operands.at(2));
}

void InstructionReader::add_access(Operation access, std::string_view with_alignment) {
  access.alignment = ir::number_after(with_alignment, "align ");
  code_.blocks[block].operations.push_back(std::move(access));
}

// LLVM copies a struct with memcpy, and clears an array with memset. Short ones become loads and stores of words. The
// arguments are the destination, the source or the byte, the size, and whether it is volatile.
bool InstructionReader::expand_memory_function(bool copies, const ir::Lines& arguments) {
  constexpr uint64_t kWordSize = 4;
  constexpr uint64_t kMaxSize = 4 * kMaxAccessSize;
  const uint64_t size = parse_unsigned(ir::value_of(arguments.at(2))).value_or(UINT64_MAX);
  const bool is_plain = arguments.at(3).ends_with(" false") && (copies || arguments[1].ends_with(" 0"));
  if (!is_plain || size > kMaxSize || size % kWordSize != 0) return false;
  for (uint64_t offset = 0; offset < size; offset += kMaxAccessSize) {
    const auto address_in = [&](const std::string& argument) {
      return compute(Kind::arithmetic, "add", "i64",
                     {operand(argument).scalars.at(0), integer("i64", int64_t(offset))});
    };
    const std::string type = format("<{} x i32>", std::min(size - offset, kMaxAccessSize) / kWordSize);
    ValueIds words = copies ? new_results(type) : value_of(type, "zeroinitializer").scalars;
    if (copies) add_access({Kind::load, "load", {address_in(arguments[1])}, words}, arguments[1]);
    words.insert(words.begin(), address_in(arguments[0]));
    add_access({Kind::store, "store", words}, arguments[0]);
  }
  return true;
}

Composite InstructionReader::compare_and_exchange(const std::string& line, const ir::Lines& operands) {
  const Composite expected = operand(operands.at(1));
  Composite result = read_at(operands[0], serial(line, format("{{ {}, i1 }}", expected.type)));
  code_.expected_values[result.scalars.back()] = expected.scalars.at(0);
  return result;
}

// Records where a value came from, and returns it. An ordering may follow the pointer of an atomic load.
Composite InstructionReader::read_at(std::string_view pointer, Composite value) {
  const std::string type = ir::type_at(pointer);
  std::string_view name = trim(pointer.substr(type.size()));
  name = name.substr(0, name.find(" syncscope("));
  if (is_among(ir::value_of(name), kOrderings)) name = name.substr(0, name.rfind(' '));
  const ValueId address = value_of(type, name).scalars.at(0);
  for (const ValueId scalar : value.scalars) code_.addresses[scalar] = address;
  return value;
}

Composite InstructionReader::call(const std::string& line, const Modifiers& modifiers) {
  const std::string type = ir::type_at(modifiers.rest);
  const std::string function = ir::first_global(line);
  const std::string name = intrinsic_name(function);
  if (!name.empty() && is_among(name, kHints)) return {};
  ir::Lines texts = ir::bracketed_list(line, line.find(function));
  const bool is_expanded = (name == "memcpy" || name == "memset") && expand_memory_function(name == "memcpy", texts);
  if (is_expanded) return {};
  if (name.empty() || !is_among(name, kVectorIntrinsics)) return serial(line, type);
  if (is_among(name, " abs ctlz cttz ")) texts.pop_back();
  std::vector<Composite> operands;
  for (const std::string& text : texts) operands.push_back(operand(text));
  return elementwise(Kind::intrinsic, "llvm." + name, type, operands, modifiers);
}

// Moves the instruction into a function of its own, which takes scalars and returns a struct of them.
Composite InstructionReader::serial(const std::string& line, const std::string& type) {
  Operation operation{Kind::serial, format("{}{}", helper_prefix_, helper_count_), {}, new_results(type)};
  ++helper_count_;
  const ir::Instruction instruction(line);
  operation.reads_shared_memory = instruction.opcode != "call";
  const bool is_volatile_copy = intrinsic_name(ir::first_global(line)) == "memcpy" && contains(line, "i1 true)");
  operation.refreshes_loads = instruction.opcode == "fence" || is_volatile_copy;

  CompositeWriter writer(module_);
  ir::Lines parameters;
  const std::string operands = ir::replace_names(instruction.rest, [&](std::string_view name) {
    const auto found = composites_.find(std::string(name));
    if (found == composites_.end()) return std::string(name);
    ir::Lines names;
    for (const ValueId scalar : found->second.scalars) {
      names.push_back(format("%operand{}", parameters.size()));
      parameters.push_back(code_.values[scalar].type + ' ' + names.back());
      operation.operands.push_back(scalar);
    }
    auto next = names.cbegin();
    return writer.pack(found->second.type, next);
  });

  const std::string returned_type = format("{{ {} }}", join(scalar_types_of(module_, type), ", "));
  std::string returned = "undef";
  writer.code += format("{}{} {}\n", type == "void" ? "" : "%result = ", instruction.opcode, operands);
  if (type != "void") {
    const ir::Lines scalars = writer.unpack(type, "%result");
    auto next = scalars.cbegin();
    returned = writer.pack(returned_type, next);
  }
  code_.helpers += format("define internal {0} {1}({2}) nounwind alwaysinline {{\n{3}ret {0} {4}\n}}\n", returned_type,
                          operation.opcode, join(parameters, ", "), writer.code, returned);
  code_.blocks[block].operations.push_back(operation);
  return {type, operation.results};
}

}  // namespace shim::cross::vectorizer
