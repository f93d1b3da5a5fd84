// The passes that keep only what the kernels reach, and refuse what cannot be compiled in that.
#include <map>
#include <set>

#include "kernels/cross/passes/passes.hpp"
#include "support/demangle.hpp"
#include "support/error.hpp"

namespace shim::cross::passes {
namespace {

enum class Visit { in_progress, finished };

// A depth-first search of the call graph. Reaching a function whose visit is still in progress means a cycle.
void refuse_recursion(const ir::Module& module, const std::string& name, std::map<std::string, Visit>& visits) {
  const ir::Symbol& symbol = module.symbols.at(name);
  if (!symbol.is_function) return;
  if (const auto earlier = visits.find(name); earlier != visits.end()) {
    if (earlier->second == Visit::finished) return;
    fail(Status::build_failed, "{} is recursive, which OpenCL C does not allow", name_in_source(name));
  }
  visits[name] = Visit::in_progress;
  for (const std::string& callee : symbol.references()) refuse_recursion(module, callee, visits);
  visits[name] = Visit::finished;
}

// Whether LLVM or a later pass deals with this undefined symbol.
bool is_provided_later(const std::string& name) {
  return name.starts_with("@llvm.") || name.starts_with("@__gpushim_") || name == "@printf";
}

}  // namespace

std::string name_in_source(const std::string& symbol) {
  const std::string name = ir::unquoted(symbol);
  return demangled_name(name.starts_with(kKernelBodyPrefix) ? name.substr(kKernelBodyPrefix.size()) : name);
}

void remove_unreachable_symbols(ir::Module& module, const KernelInfos& kernels) {
  ir::Lines roots;
  std::map<std::string, Visit> visits;
  for (const KernelInfo& info : kernels) {
    refuse_recursion(module, info.function, visits);
    roots.push_back(info.function);
  }
  const std::set<std::string> reachable = module.reachable_from(roots);
  std::erase_if(module.symbols, [&](const auto& entry) { return !reachable.contains(entry.first); });
}

ir::Lines undefined_symbols(const ir::Module& module) {
  ir::Lines undefined;
  for (const auto& [name, symbol] : module.symbols) {
    if (!symbol.is_defined && !is_provided_later(name)) undefined.push_back(name_in_source(name));
  }
  return undefined;
}

void check_symbols(const ir::Module& module) {
  const ir::Lines undefined = undefined_symbols(module);
  if (!undefined.empty()) fail(Status::build_failed, "it uses {}, which nothing defines", join(undefined, ", "));
}

}  // namespace shim::cross::passes
