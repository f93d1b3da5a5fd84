#include "kernels/cross/host_code.hpp"

#include <algorithm>
#include <map>

#include "kernels/cross/elf_linker.hpp"
#include "kernels/cross/entry_points/entry_points.hpp"
#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/vectorizer/vectorizer.hpp"
#include "support/text.hpp"

namespace shim::cross {
namespace {

// These turn off what gains little, and takes quadratic time. The last two keep LLVM from turning branches into
// selects, for each of which it would then walk up through all the blocks before it.
constexpr const char* kLongFunctionFlags =
    " -mllvm -enable-misched=false -mllvm -disable-machine-cse -mllvm -disable-x86-domain-reassignment"
    " -mllvm -phi-node-folding-threshold=0 -mllvm -two-entry-phi-node-folding-threshold=0";

// Reads the report of -fstack-usage, whose lines are "FILE:FUNCTION\tBYTES\tstatic". There is no recursion, so a
// kernel needs at most the stack of its own work-item loops plus that of every function that was not inlined.
void record_stack_sizes(const std::string& report, KernelInfos& kernels) {
  std::map<std::string, uint64_t> bytes_by_entry;
  uint64_t callee_bytes = 0;
  for (std::string_view line : split(report, '\n')) {
    line.remove_prefix(line.rfind(':') + 1);
    const uint64_t bytes = ir::number_after(line, "\t");
    if (line.starts_with("gpushim")) {  // a work-item loop, named ENTRY.REGION
      bytes_by_entry[std::string(line.substr(0, line.find('.')))] += bytes;
    } else {
      callee_bytes += bytes;
    }
  }
  for (KernelInfo& info : kernels) info.kernel.stack_bytes = bytes_by_entry[info.kernel.entry] + callee_bytes;
}

// For the kernels that have barriers and were not vectorised.
void split_into_regions(const ClangRunner& clang, ir::Module& module, KernelInfos& kernels) {
  passes::make_coroutines(module, kernels);
  ir::Module split(clang.run_on_ir(module.text(), "-S -emit-llvm -O0"), "c.");
  // LLVM drops the types that it no longer uses, but the frames need those of the private variables.
  split.types.insert(module.types.begin(), module.types.end());
  module = std::move(split);
  passes::make_regions(module, kernels);
}

bool has_scalar_division_by_variable(const ir::Symbol& symbol) {
  return std::ranges::any_of(symbol.lines, [](const std::string& line) {
    const std::string_view opcode = ir::Instruction(line).opcode;
    const bool divides = opcode == "udiv" || opcode == "sdiv" || opcode == "urem" || opcode == "srem";
    return divides && !contains(line, "<") && ir::value_of(line).starts_with('%');
  });
}

std::string flags_for(const ClangRunner& clang, const ir::Module& module) {
  const auto any_symbol = [&](bool (*predicate)(const ir::Symbol&)) {
    return std::ranges::any_of(module.symbols,
                               [&](const auto& entry) { return entry.second.is_function && predicate(entry.second); });
  };
  std::string flags = kHostCodeFlags;
  if (any_symbol(is_long)) flags += kLongFunctionFlags;
  // In `if (c[i]) x = t[a % b]`, LLVM's loop vectoriser divides only if the first lane is active, and the others then
  // load from anywhere. Versions 17 to 23 all do so.
  if (clang.toolchain.major >= 17 && any_symbol(has_scalar_division_by_variable)) flags += " -fno-vectorize";
  return flags;
}

}  // namespace

std::string generate_host_code(const ClangRunner& clang, ir::Module module, KernelInfos& kernels) {
  const Vectorizing setting = vectorizing_setting();
  for (KernelInfo& info : kernels) vectorize(module, info, clang.target, setting);
  passes::unlock_local_atomics(module);
  if (std::ranges::any_of(kernels, &KernelInfo::has_barrier)) split_into_regions(clang, module, kernels);
  const std::string flags = flags_for(clang, module);
  std::string object = clang.run_on_ir(with_work_item_loops(std::move(module), kernels), flags);
  link(object);  // so that an undefined symbol is reported now, and not on the machine that runs a bundle
  if (!kernels.empty()) record_stack_sizes(clang.stack_usage(), kernels);
  return object;
}

}  // namespace shim::cross
