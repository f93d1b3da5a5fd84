// The pass that turns the front end's NVPTX module into one that any target can compile.
#include <algorithm>
#include <map>
#include <set>

#include "kernels/cross/passes/passes.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

// Gives each defined symbol a name of the form @clN_NAME. PTX accepts that, and the optimiser cannot mistake it for a
// function of the C library.
void rename_symbols(ir::Module& module, KernelInfos& kernels) {
  const auto is_punctuation = [](char character) {
    return character < '0' || character == '\\' || (character > '9' && character < 'A');
  };
  std::map<std::string, std::string> new_names;
  for (const auto& [name, symbol] : module.symbols) {
    if (!symbol.is_defined) continue;
    std::string plain = name.substr(1);
    std::erase_if(plain, is_punctuation);
    const size_t number = new_names.size();
    new_names[name] = format("@cl{}_{}", number, plain);
  }

  std::map<std::string, ir::Symbol> renamed;
  for (auto& [name, symbol] : module.symbols) {
    const std::string& new_name = symbol.is_defined ? new_names.at(name) : name;
    symbol.rename(new_names);
    renamed[new_name] = std::move(symbol);
  }
  module.symbols = std::move(renamed);
  for (KernelInfo& info : kernels) info.function = new_names.at(info.function);
}

// A CUDA launch cannot pass a pointer to constant memory (address space 4), so all of that becomes global memory (1).
void move_constants_to_global_memory(ir::Module& module, KernelInfos& kernels) {
  const auto make_global = [](std::string& text) { ir::replace_outside_strings(text, "addrspace(4)", "addrspace(1)"); };
  for (auto& [name, symbol] : module.symbols) std::for_each(symbol.lines.begin(), symbol.lines.end(), make_global);
  for (auto& [name, type] : module.types) make_global(type);
  for (KernelInfo& info : kernels) std::for_each(info.parameters.begin(), info.parameters.end(), make_global);
}

// Clang 14 casts a private pointer to a generic one of another type with an addrspacecast. That is invalid IR, since
// NVPTX gives both the number 0.
void repair_pointer_casts(ir::Symbol& function) {
  const auto is_in_space_0 = [](std::string_view type) { return type.ends_with('*') && !type.ends_with(")*"); };
  for (std::string& line : function.lines) {
    const ir::Instruction cast(line);
    if (cast.opcode != "addrspacecast" || !is_in_space_0(ir::type_at(cast.rest))) continue;
    const std::string target = ir::type_at(cast.rest.substr(cast.rest.rfind(" to ") + 4));
    if (is_in_space_0(target)) line = format("{} = bitcast {}", cast.result, cast.rest);
  }
}

// Kernels become plain functions, since the work-item functions and other kernels call them.
void drop_kernel_calling_convention(ir::Symbol& symbol) {
  for (std::string& line : symbol.lines) {
    ir::replace_outside_strings(line, " spir_kernel ", " ");
    ir::replace_outside_strings(line, " ptx_kernel ", " ");
  }
}

// Replaces the linkage and visibility keywords that begin at `start`.
void set_linkage(std::string& line, size_t start, const char* linkage) {
  static const std::set<std::string_view> kKeywords{"private",  "internal",     "available_externally",
                                                    "linkonce", "linkonce_odr", "weak",
                                                    "weak_odr", "common",       "dso_local",
                                                    "hidden",   "protected"};
  while (kKeywords.contains(std::string_view(line).substr(start, line.find(' ', start) - start))) {
    line.erase(start, line.find(' ', start) + 1 - start);
  }
  line.insert(start, linkage);
}

void make_internal(ir::Symbol& symbol) {
  std::string& header = symbol.header();
  if (symbol.is_function) {
    set_linkage(header, std::string_view("define ").size(), "internal ");
    return;
  }
  // A table of pointers is the exception: LLVM would turn an internal one into a table of offsets, and lose the
  // pointers' address space.
  const bool holds_pointers = !symbol.references().empty();
  set_linkage(header, header.find(" = ") + 3, holds_pointers ? "dso_local " : "internal ");
}

// libclc loads vectors from tables that it declares as arrays of bytes.
void align_for_vector_loads(ir::Symbol& variable) {
  constexpr uint64_t kMinAlignment = 16;
  std::string& header = variable.header();
  const size_t at = header.rfind(", align ");
  if (at == std::string::npos) return;
  const uint64_t alignment = std::max(ir::number_after(header.substr(at), "align "), kMinAlignment);
  header = format("{}, align {}", header.substr(0, at), alignment);
}

// Erases an attribute of the form "name"="value".
void erase_attribute(std::string& group, std::string_view name) {
  const std::string opening = format(" \"{}\"=\"", name);
  const size_t start = group.find(opening);
  if (start == std::string::npos) return;
  const size_t end = group.find('"', start + opening.size()) + 1;
  group.erase(start, end - start);
}

// `group` is a line such as `attributes #0 = { convergent nounwind }`. An attribute is removed by turning it into
// nounwind, which is true of every function here, since a group must not become empty.
void adjust_attributes(std::string& group, bool for_host) {
  for (const char* name : {"target-cpu", "target-features", "frame-pointer"}) erase_attribute(group, name);
  // Clang marks every function as convergent, which holds the optimiser back. add_work_item_functions() marks the ones
  // that really are.
  ir::replace_outside_strings(group, " convergent ", " nounwind ");
  ir::replace_outside_strings(group, " noinline ", " nounwind ");
  // LLVM can turn a switch into a table of pointers, which has the fault that make_internal() describes.
  ir::replace_outside_strings(group, "= {", "= { \"no-jump-tables\"=\"true\"");
  // Host code must also run on Windows, whose stack grows a page at a time and has no red zone.
  if (for_host) ir::replace_outside_strings(group, "= {", "= { noredzone \"probe-stack\"=\"inline-asm\"");
}

}  // namespace

void make_portable(ir::Module& module, KernelInfos& kernels, bool for_host) {
  rename_symbols(module, kernels);
  move_constants_to_global_memory(module, kernels);
  for (auto& [name, symbol] : module.symbols) {
    drop_kernel_calling_convention(symbol);
    if (!symbol.is_defined) continue;
    make_internal(symbol);
    if (symbol.is_function) repair_pointer_casts(symbol);
    if (!symbol.is_function) align_for_vector_loads(symbol);
  }
  for (std::string& group : module.attributes) adjust_attributes(group, for_host);
}

}  // namespace shim::cross::passes
