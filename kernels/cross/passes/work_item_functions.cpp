// The passes that turn a kernel into a plain function of its work-item state, and record what it turns out to use.
#include <algorithm>
#include <map>
#include <set>

#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/passes/sub_groups.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

// The attributes that let the optimiser merge, move and drop the calls of a function.
constexpr const char* kPure = "nounwind readnone willreturn speculatable";

// Returns their names.
ir::Lines declare_state_functions(ir::Module& module) {
  ir::Lines names;
  for (size_t index = 0; index < kWorkItemFields; ++index) {
    const std::string name = format("{}{}", kStateFunction, index);
    module.symbols[name] = ir::Symbol::function_declaration(format("declare i64 {}() {}", name, kPure));
    names.push_back(name);
  }
  return names;
}

// Later passes look for placeholders and barriers only in the work-item function, so they must all end up there.
void force_inlining(ir::Module& module, const KernelInfos& kernels, const ir::Lines& placeholders) {
  const std::set<std::string> reach_barrier = transitive_callers(module, {kBarrier, kConverge});
  std::set<std::string> inlined = transitive_callers(module, placeholders);
  inlined.insert(reach_barrier.begin(), reach_barrier.end());
  for (const KernelInfo& info : kernels) inlined.insert(info.function);

  for (const std::string& name : inlined) {
    std::string& header = module.symbols.at(name).header();
    header.insert(header.rfind(" #"), " alwaysinline");
    if (!reach_barrier.contains(name)) continue;
    header.insert(header.rfind(" #"), " convergent");
    // Other work-items may write through a `restrict` pointer while this one waits, which noalias would rule out.
    ir::replace_outside_strings(header, " noalias ", " ");
  }
}

// The total size of the variables in local memory (address space 3) that the kernel reaches.
uint64_t declared_local_memory(const ir::Module& module, const KernelInfo& info) {
  constexpr std::string_view kLocalVariable = "addrspace(3) global ";  // the variable's type follows
  uint64_t size = 0;
  for (const std::string& name : module.reachable_from({info.function})) {
    const ir::Symbol& symbol = module.symbols.at(name);
    const std::string_view line = symbol.header();
    const size_t at = line.find(kLocalVariable);
    const bool is_local_variable = !symbol.is_function && at < line.find('"');  // a match in a string does not count
    if (is_local_variable) size += module.layout_of(ir::type_at(line.substr(at + kLocalVariable.size()))).size;
  }
  return size;
}

void define_work_item_function(ir::Module& module, KernelInfo& info) {
  info.inputs = {"i8* %frames", "i64 %item"};
  for (size_t index = 0; index < kWorkItemFields; ++index) info.inputs.push_back("i64 " + input_name(index));
  ir::Lines arguments;
  std::string casts;
  for (size_t position = 0; position < info.parameters.size(); ++position) {
    std::string value = input_name(kWorkItemFields + position);
    info.inputs.push_back(info.input_type(position) + ' ' + value);
    if (const Parameter& parameter = info.kernel.signature.parameters[position]; parameter.type == Type::native) {
      const std::string number = parameter.is_sampler ? value : std::to_string(position);  // see bind_images()
      value = format("%opaque{}", position);
      casts += format("{} = inttoptr i64 {} to {}\n", value, number, ir::type_at(info.parameters[position]));
    }
    arguments.push_back(format("{} {}", info.parameters[position], value));
  }
  module.add(
      format("define void {}({}) nounwind {{\n"
             "{}"
             "call void {}({})\n"
             "ret void\n"
             "}}\n",
             info.work_item_function(), join(info.inputs, ", "), casts, info.function, join(arguments, ", ")));
}

bool depends_on_work_group_size(size_t state_index) {
  return is_axis_of(kLocalId, state_index) || is_axis_of(kLocalSize, state_index) ||
         is_axis_of(kGroupId, state_index) || is_axis_of(kGroupCount, state_index);
}

// A required work-group size becomes a constant, which the optimiser can use.
std::string state_value(const Kernel& kernel, size_t index) {
  const Size3& required = kernel.signature.required_local;
  if (is_axis_of(kLocalSize, index) && required[0] != 0) return std::to_string(required[index - kLocalSize]);
  return input_name(index);
}

bool uses_local_memory(const Kernel& kernel) {
  const std::vector<Parameter>& parameters = kernel.signature.parameters;
  const auto is_local = [](const Parameter& parameter) { return parameter.type == Type::local; };
  return kernel.local_memory != 0 || std::any_of(parameters.begin(), parameters.end(), is_local);
}

}  // namespace

std::set<std::string> transitive_callers(const ir::Module& module, const ir::Lines& callees) {
  std::map<std::string, ir::Lines> direct_callers;
  for (const auto& [name, symbol] : module.symbols) {
    for (const std::string& callee : symbol.references()) direct_callers[callee].push_back(name);
  }
  std::set<std::string> found;
  ir::Lines worklist = callees;
  while (!worklist.empty()) {
    const ir::Lines& callers = direct_callers[worklist.back()];
    worklist.pop_back();
    for (const std::string& caller : callers) {
      const bool is_new = found.insert(caller).second;
      if (is_new) worklist.push_back(caller);
    }
  }
  return found;
}

std::string input_name(size_t index) { return format("%input{}_", index); }

void add_work_item_functions(ir::Module& module, KernelInfos& kernels) {
  rank_waits(module, kernels);
  ir::Lines placeholders = declare_state_functions(module);
  placeholders.insert(placeholders.end(), {kFrames, kItem});
  if (module.symbols.contains(kImageFunction)) {
    module.symbols[kImageFunction] = ir::Symbol::function_declaration(
        format("declare {} {}(i64, i32) {}", kImageDescriptorType, kImageFunction, kPure));
    placeholders.emplace_back(kImageFunction);
  }
  if (module.symbols.contains(kAddressSpaceFunction)) {
    module.symbols[kAddressSpaceFunction] =
        ir::Symbol::function_declaration(format("declare i32 {}(i64) {}", kAddressSpaceFunction, kPure));
    placeholders.emplace_back(kAddressSpaceFunction);
  }
  force_inlining(module, kernels, placeholders);
  module.symbols[kBarrier] =
      ir::Symbol::function_declaration(format("declare void {}() nounwind convergent", kBarrier));
  for (KernelInfo& info : kernels) {
    info.kernel.local_memory = declared_local_memory(module, info);
    define_work_item_function(module, info);
  }
}

void bind_work_item_state(ir::Module& module, KernelInfos& kernels) {
  for (KernelInfo& info : kernels) {
    ir::Symbol& function = module.symbols.at(info.work_item_function());
    std::map<std::string, std::string> replacements;  // for the result of each call
    for (const std::string& line : function.lines) {
      if (!contains(line, kStateFunction)) continue;
      const size_t index = ir::number_after(line, kStateFunction);
      replacements.emplace(ir::Instruction(line).result, state_value(info.kernel, index));
      info.kernel.uses_groups |= depends_on_work_group_size(index);
    }
    std::erase_if(function.lines, [](const std::string& line) { return contains(line, kStateFunction); });
    function.rename(replacements);
  }
}

void analyze_kernels(const ir::Module& module, KernelInfos& kernels) {
  for (KernelInfo& info : kernels) {
    Kernel& kernel = info.kernel;
    const ir::Symbol& function = module.symbols.at(info.work_item_function());
    info.has_barrier = function.has(kBarrier) || function.has(kConverge);
    kernel.uses_groups |= info.has_barrier || kernel.signature.required_local[0] != 0 || uses_local_memory(kernel);
    kernel.takes_slices = true;
    for (const std::string& name : module.reachable_from({info.work_item_function()})) {
      const ir::Symbol& symbol = module.symbols.at(name);
      info.has_private_memory |= symbol.is_function && symbol.has(" = alloca ");
      // The user's inline PTX and NVIDIA's intrinsics can read the block's size and id from the GPU's registers.
      kernel.uses_groups |= name.starts_with("@llvm.nvvm.read.") || (symbol.is_function && symbol.has(" asm "));
      // In a slice, %ctaid and %nctaid are not the work-group's id and the number of work-groups.
      if (symbol.has("%ctaid") || symbol.has("%nctaid") || contains(name, "ctaid.")) kernel.takes_slices = false;
    }
  }
}

}  // namespace shim::cross::passes
