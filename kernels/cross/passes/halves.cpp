// The passes that replace the operations on half that LLVM would round wrongly.
#include <algorithm>
#include <array>

#include "kernels/cross/passes/passes.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

// In these templates $R$ is the result's name, and the prefix of the others. $H$, $F$, $D$ and $L$ are half, float,
// double and i64, or vectors of them. The operands $A$, $B$, $C$ and $X$ include their types.

// Rounds the double $X$ to odd: the bits that a float lacks are ORed into the last one that it has. That float is on
// the same side of every tie between halves as the double.
constexpr std::string_view kDoubleToHalf =
    "$R$.bits = bitcast $X$ to $L$\n"
    "$R$.low = and $L$ $R$.bits, $LOW_BITS$\n"
    "$R$.carry = add $L$ $R$.low, $LOW_BITS$\n"
    "$R$.sticky = or $L$ $R$.bits, $R$.carry\n"
    "$R$.odd = and $L$ $R$.sticky, $HIGH_BITS$\n"
    "$R$.double = bitcast $L$ $R$.odd to $D$\n"
    "$R$.float = fptrunc $D$ $R$.double to $F$\n"
    "$R$ = fptrunc $F$ $R$.float to $H$";

// In double the product is exact, and so is any sum that is near a tie between halves.
constexpr std::string_view kMultiplyAdd =
    "$R$.a = fpext $A$ to $D$\n"
    "$R$.b = fpext $B$ to $D$\n"
    "$R$.c = fpext $C$ to $D$\n"
    "$R$.product = fmul $D$ $R$.a, $R$.b\n"
    "$R$.sum = fadd $D$ $R$.product, $R$.c\n";

// For one lane. A step of Newton's method corrects the estimate, unless that is zero, infinite or NaN, and so exact.
constexpr std::string_view kDivide =
    "$R$.a = fpext $A$ to float\n"
    "$R$.b = fpext $B$ to float\n"
    "$R$.inverse = fdiv float 1.0, $R$.b\n"
    "$R$.estimate = fmul float $R$.a, $R$.inverse\n"
    "$R$.negated = fneg float $R$.b\n"
    "$R$.rest = call float @llvm.fma.f32(float $R$.negated, float $R$.estimate, float $R$.a)\n"
    "$R$.better = call float @llvm.fma.f32(float $R$.rest, float $R$.inverse, float $R$.estimate)\n"
    "$R$.ordinary = fcmp one float $R$.better, 0.0\n"
    "$R$.float = select i1 $R$.ordinary, float $R$.better, float $R$.estimate\n"
    "$R$ = fptrunc float $R$.float to half";

// Where an instruction's text, after any flags, names half or a vector of halves. It is npos if its type is another.
size_t half_type_at(std::string_view rest) {
  size_t at = 0;
  while (at < rest.size() && rest[at] != '<' && !rest.substr(at).starts_with("half ")) {
    const size_t end = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at);
    if (end == std::string_view::npos || rest[end] != ' ') return std::string_view::npos;
    at = end + 1;
  }
  return at < rest.size() && ir::element_of(ir::type_at(rest.substr(at))) == "half" ? at : std::string_view::npos;
}

bool is_multiply_add(std::string_view line) {
  return contains(line, " @llvm.fmuladd.") || contains(line, " @llvm.fma.");
}

// The values for a template whose result has that name and type.
std::map<std::string, std::string> template_values(std::string_view result, const std::string& type) {
  const uint64_t lanes = ir::lanes_of(type);
  const auto shaped = [&](const char* element) { return lanes == 0 ? element : format("<{} x {}>", lanes, element); };
  const auto constant = [&](int64_t value) {
    return lanes == 0 ? std::to_string(value) : format("<{}>", join(ir::Lines(lanes, format("i64 {}", value)), ", "));
  };
  constexpr int64_t kLowBits = (int64_t{1} << (52 - 23)) - 1;
  return {{"R", std::string(result)},        {"H", type},          {"F", shaped("float")},
          {"D", shaped("double")},           {"L", shaped("i64")}, {"LOW_BITS", constant(kLowBits)},
          {"HIGH_BITS", constant(~kLowBits)}};
}

// Each of these returns the code that replaces the line, or the line itself.

std::string rounded_once(const std::string& line) {
  const ir::Instruction instruction(line);
  if (instruction.opcode == "fptrunc") {
    const size_t to = instruction.rest.rfind(" to ");
    const std::string type = ir::type_at(instruction.rest.substr(to + 4));
    auto values = template_values(instruction.result, type);
    const size_t from = instruction.rest.find(values["D"] + ' ');
    if (ir::element_of(type) != "half" || from == std::string_view::npos) return line;
    values["X"] = instruction.rest.substr(from, to - from);
    return ir::fill_template(kDoubleToHalf, values);
  }
  if (instruction.opcode != "call" || !is_multiply_add(line)) return line;
  const ir::Lines arguments = ir::bracketed_list(line, line.find(" @llvm."));
  const std::string type = ir::type_at(arguments[0]);
  if (ir::element_of(type) != "half") return line;
  auto values = template_values(instruction.result, type);
  values["A"] = arguments[0];
  values["B"] = arguments[1];
  values["C"] = arguments[2];
  values["X"] = format("{} {}.sum", values["D"], instruction.result);
  return ir::fill_template(kMultiplyAdd, values) + ir::fill_template(kDoubleToHalf, values);
}

std::string divided_exactly(const std::string& line) {
  const ir::Instruction instruction(line);
  const size_t at = instruction.opcode == "fdiv" ? half_type_at(instruction.rest) : std::string_view::npos;
  if (at == std::string_view::npos) return line;
  const std::string_view flags = instruction.rest.substr(0, at);
  if (contains(flags, "fast") || contains(flags, "arcp")) return line;  // the build allows an approximation

  const std::string result(instruction.result);
  const std::string type = ir::type_at(instruction.rest.substr(at));
  const ir::Lines operands = ir::split_list(instruction.rest.substr(at + type.size() + 1));
  const uint64_t lanes = ir::lanes_of(type);
  const auto divide = [](const std::string& name, const std::string& a, const std::string& b) {
    return ir::fill_template(kDivide, {{"R", name}, {"A", "half " + a}, {"B", "half " + b}});
  };
  if (lanes == 0) return divide(result, operands[0], operands[1]);

  ir::Lines code;
  std::string quotients = "undef";
  for (uint64_t lane = 0; lane < lanes; ++lane) {
    const std::string name = format("{}.lane{}", result, lane);
    code.push_back(format("{}.x = extractelement {} {}, i32 {}", name, type, operands[0], lane));
    code.push_back(format("{}.y = extractelement {} {}, i32 {}", name, type, operands[1], lane));
    code.push_back(divide(name, name + ".x", name + ".y"));
    const std::string next = lane + 1 == lanes ? result : name + ".vector";
    code.push_back(format("{} = insertelement {} {}, half {}, i32 {}", next, type, quotients, name, lane));
    quotients = next;
  }
  return join(code, "\n");
}

bool is_half_arithmetic(const std::string& line) {
  if (!contains(line, "half")) return false;
  const ir::Instruction instruction(line);
  constexpr std::array kOpcodes{"fadd", "fsub", "fmul", "fcmp"};
  const bool computes = is_multiply_add(line) || std::count(kOpcodes.begin(), kOpcodes.end(), instruction.opcode) != 0;
  return computes && half_type_at(instruction.rest) != std::string_view::npos;
}

// Returns whether any line was replaced.
bool replace_lines_with_half(ir::Module& module, std::string (*replacement)(const std::string&)) {
  bool changed = false;
  for (auto& [name, symbol] : module.symbols) {
    if (!symbol.is_function) continue;
    const size_t lines_before = symbol.lines.size();
    symbol.replace_lines("half", replacement);
    changed = changed || symbol.lines.size() > lines_before;
  }
  return changed;
}

}  // namespace

void round_halves_once(ir::Module& module) { replace_lines_with_half(module, rounded_once); }

void divide_halves_exactly(ir::Module& module) {
  if (replace_lines_with_half(module, divided_exactly)) module.add("declare float @llvm.fma.f32(float, float, float)");
}

bool computes_in_half(const ir::Module& module) {
  return std::any_of(module.symbols.begin(), module.symbols.end(), [](const auto& named) {
    return std::any_of(named.second.lines.begin(), named.second.lines.end(), is_half_arithmetic);
  });
}

}  // namespace shim::cross::passes
