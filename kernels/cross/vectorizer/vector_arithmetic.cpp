// The vector code of the operations that are neither loads nor stores.
#include "kernels/cross/vectorizer/strides.hpp"
#include "kernels/cross/vectorizer/vector_values.hpp"
#include "support/text.hpp"

namespace shim::cross::vectorizer {
namespace {

// Applies the operation to the bases or to the vectors of its operands.
std::string apply(VectorValues& values, const Operation& operation, Part part) {
  VectorWriter& writer = values.writer;
  const std::string& opcode = operation.opcode;
  const std::string type = values.type_of(operation.results[0], part);
  ir::Lines operands;
  for (const ValueId operand : operation.operands) {
    const bool is_uniform_condition =
        operation.kind == Kind::select && operands.empty() && values.shapes[operand].is_uniform();
    const Part taken = is_uniform_condition ? Part::base : part;
    const bool has_type = operands.empty() || operation.kind == Kind::select || operation.kind == Kind::intrinsic;
    operands.push_back((has_type ? values.type_of(operand, taken) + ' ' : "") + values.get(operand, taken));
  }
  if (operation.kind == Kind::cast) return writer.compute(format("{} {} to {}", opcode, operands[0], type));
  if (operation.kind != Kind::intrinsic) {
    // In a comparison the flags come before the predicate.
    const std::string_view name = split(opcode, ' ').front();
    return writer.compute(
        format("{} {}{} {}", name, operation.flags, opcode.substr(name.size()), join(operands, ", ")));
  }

  const auto suffix_of = [&](ValueId value) {
    return writer.suffix_of(values.code.values[value].type, part == Part::vector);
  };
  std::string function = opcode + '.' + suffix_of(operation.results[0]);
  if (opcode.starts_with("llvm.fpto")) function += '.' + suffix_of(operation.operands[0]);
  if (opcode == "llvm.abs" || opcode == "llvm.ctlz" || opcode == "llvm.cttz") operands.emplace_back("i1 false");
  return writer.call(type, function, operands, operation.flags);
}

// No CPU divides vectors of integers. A double holds a quotient of 32-bit numbers closely enough to truncate it, and
// cannot trap on what an inactive lane holds. Wider numbers are divided lane by lane, and an inactive lane by 1.
std::string divide(VectorValues& values, const Operation& operation) {
  VectorWriter& writer = values.writer;
  const std::string& scalar_type = values.code.values[operation.results[0]].type;
  const std::string type = writer.vector_of(scalar_type);
  const std::string dividend = values.get(operation.operands[0], Part::vector);
  const std::string divisor = values.get(operation.operands[1], Part::vector);
  if (bits_of(scalar_type) > 32) {
    const std::string safe = writer.select(values.mask, scalar_type, divisor, writer.splat(scalar_type, "1"));
    return writer.compute(format("{} {} {}, {}", operation.opcode, type, dividend, safe));
  }

  const char sign = operation.opcode[0];
  const std::string doubles = writer.vector_of("double");
  const std::string first = writer.compute(format("{}itofp {} {} to {}", sign, type, dividend, doubles));
  const std::string second = writer.compute(format("{}itofp {} {} to {}", sign, type, divisor, doubles));
  const std::string ratio = writer.compute(format("fdiv {} {}, {}", doubles, first, second));
  std::string quotient = writer.compute(format("fpto{}i {} {} to {}", sign, doubles, ratio, type));
  if (operation.opcode.ends_with("div")) return quotient;
  const std::string product = writer.compute(format("mul {} {}, {}", type, quotient, divisor));
  return writer.compute(format("sub {} {}, {}", type, dividend, product));
}

// Returns whether the active lanes of the vector follow from this base.
std::string compare_each_lane(VectorValues& values, ValueId value, const std::string& base) {
  VectorWriter& writer = values.writer;
  const std::string expected = values.spread(value, base);
  const std::string equal = writer.compute(
      format("icmp eq {} {}, {}", values.type_of(value, Part::vector), values.get(value, Part::vector), expected));
  return writer.all(writer.select(values.mask, "i1", equal, writer.splat("i1", "true")));
}

}  // namespace

void write_elementwise(VectorValues& values, const Operation& operation) {
  VectorWriter& writer = values.writer;
  const ValueId result = operation.results[0];
  const Shape& shape = values.shapes[result];
  if (shape.is_varying || shape.is_checked) {
    const bool divides = divides_by_variable(values.code, operation);
    values.set(result, Part::vector, divides ? divide(values, operation) : apply(values, operation, Part::vector));
  }
  if (shape.is_varying) return;

  const std::string& type = values.code.values[result].type;
  const StrideRule rule = stride_rule(values.code, operation, values.shapes, writer.unit.lanes);
  if (rule.check == StrideCheck::each_lane) {
    // Lane 0 may be inactive, and hold poison.
    const std::string vector = values.get(result, Part::vector);
    const std::string first = writer.compute(format("extractelement {} {}, i32 0", writer.vector_of(type), vector));
    const std::string base = writer.compute(format("freeze {} {}", type, first));
    values.set(result, Part::base, base);
    values.set(result, Part::stride_holds, compare_each_lane(values, result, base));
    return;
  }

  const std::string base = apply(values, operation, Part::base);
  values.set(result, Part::base, base);
  if (!shape.is_checked) return;
  std::string holds = "true";
  if (rule.check == StrideCheck::range) {
    holds = writer.compute(format("icmp {} {} {}, {}", shape.stride > 0 ? "sle" : "sge", type, base, rule.limit));
  }
  for (const ValueId operand : operation.operands) holds = writer.both(values.get(operand, Part::stride_holds), holds);
  values.set(result, Part::stride_holds, holds);
}

// A loop over the active lanes, from the lowest up.
void write_serial(VectorValues& values, const Operation& operation) {
  VectorWriter& writer = values.writer;
  const auto part_of = [&](ValueId value) { return values.shapes[value].is_uniform() ? Part::base : Part::vector; };
  ir::Lines arguments;
  for (const ValueId operand : operation.operands) arguments.push_back(values.get(operand, part_of(operand)));
  const std::string bits = writer.bits_type();
  const std::string active = writer.bits_of_mask(values.mask);
  const std::string before = writer.label;
  const std::string loop = writer.new_label();
  writer.write("br label %" + loop);

  writer.start_block(loop);
  const auto phi = [&](const std::string& type, const std::string& first, const std::string& next) {
    return writer.compute(format("phi {} [ {}, %{} ], [ {}, %{} ]", type, first, before, next, loop));
  };
  const auto name_of_result = [&](size_t index) { return format("%{}.result{}", loop, index); };
  const std::string left = phi(bits, active, format("%{}.left", loop));
  ir::Lines result_types;
  ir::Lines results;
  for (const ValueId result : operation.results) {
    result_types.push_back(values.code.values[result].type);
    results.push_back(phi(values.type_of(result, Part::vector), "zeroinitializer", name_of_result(results.size())));
  }
  const std::string lane = bits + ' ' + writer.call(bits, "llvm.cttz." + bits, {bits + ' ' + left, "i1 true"});
  for (size_t index = 0; index < arguments.size(); ++index) {
    const ValueId operand = operation.operands[index];
    std::string& argument = arguments[index];
    if (part_of(operand) == Part::vector) {
      argument =
          writer.compute(format("extractelement {} {}, {}", values.type_of(operand, Part::vector), argument, lane));
    }
    argument = format("{} {}", values.type_of(operand, Part::base), argument);
  }
  const std::string returned_type = format("{{ {} }}", join(result_types, ", "));
  const std::string returned =
      writer.compute(format("call {} {}({})", returned_type, operation.opcode, join(arguments, ", ")));
  for (size_t index = 0; index < results.size(); ++index) {
    const std::string scalar = writer.compute(format("extractvalue {} {}, {}", returned_type, returned, index));
    writer.write(format("{} = insertelement {} {}, {} {}, {}", name_of_result(index),
                        writer.vector_of(result_types[index]), results[index], result_types[index], scalar, lane));
  }
  const std::string below = writer.compute(format("sub {} {}, 1", bits, left));
  writer.write(format("%{}.left = and {} {}, {}", loop, bits, left, below));
  const std::string after = writer.new_label();
  writer.branch(writer.compute(format("icmp ne {} %{}.left, 0", bits, loop)), loop, after);

  writer.start_block(after);
  for (size_t index = 0; index < results.size(); ++index) {
    values.set(operation.results[index], Part::vector, name_of_result(index));
  }
}

}  // namespace shim::cross::vectorizer
