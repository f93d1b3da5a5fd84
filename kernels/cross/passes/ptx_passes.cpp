// The passes that only PTX needs. Most work around a fault in LLVM's optimiser or its NVPTX back end.
#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/passes/sub_groups.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

// A rotation is a call of llvm.fshl or llvm.fshr, whose third argument is the count.
constexpr std::string_view kFunnelShift = " @llvm.fsh";

// Returns the code that replaces the call, or the line as it is if the count is a constant or has fewer than 64 bits.
std::string with_masked_count(const std::string& line) {
  const size_t open = line.find('(', line.find(kFunnelShift));
  ir::Lines arguments = ir::bracketed_list(line, open);
  const std::string type = ir::type_at(arguments.back());
  const std::string count = ir::value_of(arguments.back());
  if (ir::element_of(type) != "i64" || count[0] != '%') return line;

  // The mask comes from inline assembly, since the optimiser would drop a constant one as redundant.
  const std::string_view result = ir::Instruction(line).result;
  std::string mask = format("{}.mask", result);
  std::string code = format("{} = call i64 asm \"mov.b64 $0, 63;\", \"=l\"() readnone\n", mask);
  if (const uint64_t lanes = ir::lanes_of(type); lanes != 0) {
    const std::string first_lane = format("{}.first_lane", result);
    code += format("{} = insertelement {} undef, i64 {}, i32 0\n", first_lane, type, mask);
    mask = format("{}.masks", result);
    code +=
        format("{0} = shufflevector {1} {2}, {1} undef, <{3} x i32> zeroinitializer\n", mask, type, first_lane, lanes);
  }
  code += format("{}.count = and {} {}, {}\n", result, type, count, mask);
  arguments.back() = format("{} {}.count", type, result);
  return code + format("{}({})", line.substr(0, open), join(arguments, ", "));
}

}  // namespace

// This is inline assembly because LLVM assumes that no intrinsic touches a variable whose address is not taken. It
// would move a load of such a `local` variable above llvm.nvvm.barrier0.
void use_gpu_barriers(ir::Module& module) {
  for (auto& [name, symbol] : module.symbols) {
    if (symbol.is_defined && symbol.is_function) lower_ptx_waits(symbol);
  }
  module.add(
      format("define internal void {}() alwaysinline convergent {{\n"
             "call void asm sideeffect \"bar.sync 0;\", \"~{{memory}}\"() convergent nounwind\n"
             "ret void\n"
             "}}\n",
             kBarrier));
}

void mask_rotation_counts(ir::Module& module) {
  for (auto& [name, symbol] : module.symbols) {
    for (std::string& line : symbol.lines) {
      if (contains(line, kFunnelShift) && ir::Instruction(line).opcode == "call") line = with_masked_count(line);
    }
  }
}

void use_approximate_sqrt(ir::Module& module) {
  const std::string exact = "@llvm.sqrt.f32";
  const std::string approximate = "@llvm.nvvm.sqrt.approx.f";
  if (!module.symbols.contains(exact)) return;
  module.symbols.erase(exact);
  for (auto& [name, symbol] : module.symbols) symbol.rename({{exact, approximate}});
  module.add(format("declare float {}(float)", approximate));
}

std::string forbid_implicit_floats(std::string_view text) {
  std::string result;
  for (const std::string_view part : split(text, '\n')) {
    std::string line(part);
    // Clang's functions refer to an attribute group, and gpushim's have their attributes in the header.
    if (line.starts_with("attributes ")) ir::replace_outside_strings(line, "= {", "= { noimplicitfloat");
    if (line.starts_with("define ")) ir::replace_outside_strings(line, ") nounwind", ") noimplicitfloat nounwind");
    result += line + '\n';
  }
  return result;
}

std::string allow_implicit_floats(std::string_view text) {
  std::string result;
  for (const std::string_view part : split(text, '\n')) {
    std::string line(part);
    if (line.starts_with("attributes ")) ir::replace_outside_strings(line, " noimplicitfloat ", " nounwind ");
    result += line + '\n';
  }
  return result;
}

}  // namespace shim::cross::passes
