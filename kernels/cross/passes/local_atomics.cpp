// The pass that makes atomic operations on local memory plain ones, since only one thread of the host can see it.
//
// The accesses are volatile. LLVM takes the work-items of its loop to be independent, and would vectorise plain ones.
#include <map>

#include "kernels/cross/passes/passes.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

constexpr std::string_view kUpdate =
    "$R$ = load volatile $TYPE$, $POINTER$\n"
    "$COMPUTE$\n"
    "store volatile $TYPE$ $R$.new, $POINTER$";

// Returns the line itself if it is not such an operation.
std::string without_lock(const std::string& line) {
  static const std::map<std::string_view, std::string_view> kComputations{
      {"add", "add"},      {"sub", "sub"},      {"and", "and"},       {"or", "or"},        {"xor", "xor"},
      {"max", "icmp sgt"}, {"min", "icmp slt"}, {"umax", "icmp ugt"}, {"umin", "icmp ult"}};
  const ir::Instruction instruction(line);
  std::string_view rest = instruction.rest;
  if (rest.starts_with("volatile ")) rest.remove_prefix(rest.find(' ') + 1);
  const auto computation = kComputations.find(rest.substr(0, rest.find(' ')));
  if (instruction.opcode != "atomicrmw" || computation == kComputations.end()) return line;
  const ir::Lines operands = ir::split_list(rest.substr(rest.find(' ') + 1));
  if (!contains(ir::type_at(operands[0]), "addrspace(3)")) return line;

  // A scope and an ordering follow the value.
  const std::string type = ir::type_at(operands[1]);
  std::string value = operands[1].substr(type.size() + 1);
  value.erase(std::min(value.find(" syncscope("), value.rfind(' ')));
  const std::string result(instruction.result);
  const std::string applied = format("{} {} {}, {}", computation->second, type, result, value);
  const std::string compute =
      applied.starts_with("icmp")
          ? format("{0}.stays = {1}\n{0}.new = select i1 {0}.stays, {2} {0}, {2} {3}", result, applied, type, value)
          : format("{}.new = {}", result, applied);
  return ir::fill_template(kUpdate, {{"R", result}, {"TYPE", type}, {"POINTER", operands[0]}, {"COMPUTE", compute}});
}

}  // namespace

void unlock_local_atomics(ir::Module& module) {
  for (auto& [name, symbol] : module.symbols) {
    if (symbol.is_function) symbol.replace_lines(" atomicrmw ", without_lock);
  }
}

}  // namespace shim::cross::passes
