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

}  // namespace

std::string generate_host_code(const ClangRunner& clang, ir::Module module, KernelInfos& kernels) {
  const Vectorizing setting = vectorizing_setting();
  for (KernelInfo& info : kernels) vectorize(module, info, clang.target, setting);
  passes::unlock_local_atomics(module);
  if (std::any_of(kernels.begin(), kernels.end(), [](const KernelInfo& info) { return info.has_barrier; })) {
    passes::make_coroutines(module, kernels);
    module = ir::Module(clang.run_on_ir(module.text(), "-S -emit-llvm -O0"), "c.");  // this splits the coroutines
    passes::make_regions(module, kernels);
  }
  std::string flags = kHostCodeFlags;
  // These two passes gain little, and take quadratic time.
  if (std::ranges::any_of(module.symbols, [](const auto& entry) { return is_long(entry.second); })) {
    flags += " -mllvm -enable-misched=false -mllvm -disable-x86-domain-reassignment";
  }
  std::string object = clang.run_on_ir(with_work_item_loops(std::move(module), kernels), flags);
  link(object);  // so that an undefined symbol is reported now, and not on the machine that runs a bundle
  if (!kernels.empty()) record_stack_sizes(clang.stack_usage(), kernels);
  return object;
}

}  // namespace shim::cross
