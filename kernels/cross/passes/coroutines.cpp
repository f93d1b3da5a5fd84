// The first half of barriers on the host: a work-item function becomes a coroutine that suspends at each barrier.
// regions.cpp is the second half.
#include <algorithm>
#include <map>

#include "embedded/kCoroutine.hpp"
#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/passes/sub_groups.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

// Names each private variable by its number, and records its type and the largest alignment.
void number_private_variables(ir::Symbol& function, KernelInfo& info) {
  std::map<std::string, std::string> names;
  for (const std::string& line : function.lines) {
    const ir::Instruction instruction(line);
    if (instruction.opcode != "alloca") continue;
    names.emplace(instruction.result, format("{}{}_", kPrivateVariable, info.private_types.size()));
    info.private_types.push_back(ir::type_at(instruction.rest));
    info.private_alignment = std::max(info.private_alignment, ir::number_after(line, ", align "));
  }
  function.rename(names);
}

// `skeleton` is the function in coroutine.ll.
void make_coroutine(ir::Symbol& function, const KernelInfo& info, const ir::Lines& skeleton) {
  constexpr const char* kSuspend = "call i1 (...) @llvm.coro.suspend.retcon.i1()";
  for (std::string& line : function.lines) {
    if (contains(line, kBarrier)) line = kSuspend;
    if (is_wait(line)) line += format("\n{}", kSuspend);
    if (line == "ret void") line = "br label %coroutine.end";
  }
  function.set_header(format("define i8* {}({}) nounwind", info.work_item_function(), join(info.inputs, ", ")));

  constexpr std::ptrdiff_t kFirstInstruction = 2;  // after the header and the first label
  const auto prologue = skeleton.begin() + kFirstInstruction;
  const auto epilogue = std::find(skeleton.begin(), skeleton.end(), "coroutine.end:");
  function.lines.insert(function.lines.begin() + kFirstInstruction, prologue, epilogue);
  function.lines.insert(function.lines.end(), epilogue, skeleton.end());
}

}  // namespace

void make_coroutines(ir::Module& module, KernelInfos& kernels) {
  const ir::Module coroutine(kCoroutine, "");
  for (const auto& [name, symbol] : coroutine.symbols) {
    if (!symbol.is_defined) module.symbols[name] = symbol;
  }
  for (KernelInfo& info : kernels) {
    if (!info.has_barrier) continue;
    ir::Symbol& function = module.symbols.at(info.work_item_function());
    info.kernel.uses_exchange = function.has(kConverge) || function.has(kFrames);
    drop_needless_host_waits(function);
    number_private_variables(function, info);
    make_coroutine(function, info, coroutine.symbols.at("@skeleton").lines);
  }
}

}  // namespace shim::cross::passes
