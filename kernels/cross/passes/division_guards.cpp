// The pass that keeps integer divisions from trapping on a CPU. In OpenCL, a division by zero or an overflowing one
// only has an unspecified result, so such a division is given the divisor 1.
#include "kernels/cross/passes/passes.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

constexpr std::string_view kGuardedUnsignedDivision =
    "$R$.by_zero = icmp eq $TYPE$ $DIVISOR$, zeroinitializer\n"
    "$R$.divisor = select $BOOL$ $R$.by_zero, $TYPE$ $ONE$, $TYPE$ $DIVISOR$\n"
    "$R$ = $OPCODE$ $DIVIDEND$, $R$.divisor";

// The test leaves the dividend out, so that a divisor that all work-items share stays shared. A division by -1 becomes
// one by 1, whose quotient is then negated.
constexpr std::string_view kGuardedSignedDivision =
    "$R$.by_zero = icmp eq $TYPE$ $DIVISOR$, zeroinitializer\n"
    "$R$.by_minus_one = icmp eq $TYPE$ $DIVISOR$, $MINUS_ONE$\n"
    "$R$.may_trap = or $BOOL$ $R$.by_zero, $R$.by_minus_one\n"
    "$R$.divisor = select $BOOL$ $R$.may_trap, $TYPE$ $ONE$, $TYPE$ $DIVISOR$\n"
    "$R$.plain = $OPCODE$ $DIVIDEND$, $R$.divisor\n"
    "$R$.negated = sub $TYPE$ zeroinitializer, $R$.plain\n"
    "$R$ = select $BOOL$ $R$.by_minus_one, $TYPE$ $R$.$IF_MINUS_ONE$, $TYPE$ $R$.plain";

// A constant of that type, with the value in every lane if it is a vector.
std::string splat(const std::string& type, const std::string& value) {
  if (ir::lanes_of(type) == 0) return value;
  return '<' + join(ir::Lines(ir::lanes_of(type), ir::element_of(type) + ' ' + value), ", ") + '>';
}

// Fills one of the templates above for this division.
std::string guarded_division(const ir::Instruction& division, std::string_view code_template) {
  // `exact` promises that there is no remainder. The guarded division makes no such promise.
  constexpr std::string_view kExact = "exact ";
  std::string_view operand_list = division.rest;
  if (operand_list.starts_with(kExact)) operand_list.remove_prefix(kExact.size());
  const ir::Lines operands = ir::split_list(operand_list);  // only the first has the type before it

  const std::string type = ir::type_at(operands[0]);
  const uint64_t lanes = ir::lanes_of(type);
  return ir::fill_template(code_template, {{"R", std::string(division.result)},
                                           {"OPCODE", std::string(division.opcode)},
                                           {"TYPE", type},
                                           {"BOOL", lanes != 0 ? format("<{} x i1>", lanes) : "i1"},
                                           {"DIVIDEND", operands[0]},
                                           {"DIVISOR", operands[1]},
                                           {"IF_MINUS_ONE", division.opcode == "sdiv" ? "negated" : "plain"},
                                           {"ONE", splat(type, "1")},
                                           {"MINUS_ONE", splat(type, "-1")}});
}

}  // namespace

void guard_divisions(ir::Module& module) {
  for (auto& [name, symbol] : module.symbols) {
    for (std::string& line : symbol.lines) {
      const ir::Instruction instruction(line);
      if (instruction.opcode == "sdiv" || instruction.opcode == "srem") {
        line = guarded_division(instruction, kGuardedSignedDivision);
      } else if (instruction.opcode == "udiv" || instruction.opcode == "urem") {
        line = guarded_division(instruction, kGuardedUnsignedDivision);
      }
    }
  }
}

}  // namespace shim::cross::passes
