// The passes for generic pointers.
#include "kernels/cross/passes/passes.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

// What kAddressSpaceFunction returns. builtins/opencl_2/generic_pointers.cl repeats the numbers.
enum AddressSpace { kPrivate = 0, kGlobal = 1, kLocal = 3 };

// The host backend keeps more than this many bytes for a work-group's `local` arguments, which lie one after another.
constexpr uint64_t kLocalArgumentsSize = 1 << 20;

struct AddressRange {
  std::string start;  // a pointer, with its type
  uint64_t size;
  AddressSpace space;
};

// The functions that ask have all been inlined, so any private variable that they can point to is the work-item
// function's own, or one of the structs that the kernel takes by value.
std::vector<AddressRange> ranges_of(const ir::Module& module, const KernelInfo& info) {
  std::vector<AddressRange> ranges;
  for (const std::string& line : module.symbols.at(info.work_item_function()).lines) {
    const ir::Instruction instruction(line);
    if (instruction.opcode != "alloca") continue;
    const std::string type = ir::type_at(instruction.rest);
    ranges.push_back(
        {format("{} {}", ir::pointer_to(type), instruction.result), module.layout_of(type).size, kPrivate});
  }
  for (const std::string& name : module.reachable_from({info.work_item_function()})) {
    const std::string type = module.symbols.at(name).variable_type(kLocal);
    if (type.empty()) continue;
    const std::string pointer = type.starts_with("ptr") ? "ptr addrspace(3)" : type + " addrspace(3)*";
    ranges.push_back({format("{} {}", pointer, name), module.layout_of(type).size, kLocal});
  }
  bool has_local_argument = false;
  for (size_t position = 0; position < info.parameters.size(); ++position) {
    const Parameter& parameter = info.kernel.signature.parameters[position];
    const std::string& input = info.inputs[2 + kWorkItemFields + position];
    if (contains(info.parameters[position], "byval(")) ranges.push_back({input, parameter.size, kPrivate});
    if (parameter.type == Type::local && !has_local_argument) ranges.push_back({input, kLocalArgumentsSize, kLocal});
    has_local_argument |= parameter.type == Type::local;
  }
  return ranges;
}

// Returns the code that replaces a call of kAddressSpaceFunction.
std::string compare_with_ranges(const std::string& call, const std::vector<AddressRange>& ranges) {
  // The address may be a constant expression, so only its type and attribute are cut off.
  std::string address = ir::bracketed_list(call, call.find(kAddressSpaceFunction)).at(0);
  address.erase(0, std::string_view(address.starts_with("i64 noundef ") ? "i64 noundef " : "i64 ").size());
  const std::string_view result = ir::Instruction(call).result;
  std::string code;
  std::string space = std::to_string(kGlobal);
  for (size_t index = 0; index < ranges.size(); ++index) {
    const AddressRange& range = ranges[index];
    const std::string name = format("{}.range{}", result, index);
    code += format("{}.start = ptrtoint {} to i64\n", name, range.start);
    code += format("{0}.offset = sub i64 {1}, {0}.start\n", name, address);
    // A pointer just past the end of an array belongs to it.
    code += format("{0}.has = icmp ule i64 {0}.offset, {1}\n", name, range.size);
    code += format("{0} = select i1 {0}.has, i32 {1}, i32 {2}\n", name, int{range.space}, space);
    space = name;
  }
  return code + format("{} = bitcast i32 {} to i32", result, space);
}

}  // namespace

void bind_address_spaces(ir::Module& module, const KernelInfos& kernels) {
  if (!module.symbols.contains(kAddressSpaceFunction)) return;
  for (const KernelInfo& info : kernels) {
    const std::vector<AddressRange> ranges = ranges_of(module, info);
    module.symbols.at(info.work_item_function()).replace_lines(kAddressSpaceFunction, [&](const std::string& call) {
      return compare_with_ranges(call, ranges);
    });
  }
}

void keep_null_pointers(ir::Module& module) {
  constexpr std::string_view kCast = "addrspacecast (";
  for (auto& [name, symbol] : module.symbols) {
    if (!symbol.is_function) continue;
    for (std::string& line : symbol.lines) {
      for (size_t at = line.find(kCast); at != std::string::npos; at = line.find(kCast, at + 1)) {
        const std::string operand = ir::bracketed_list(line, at).at(0);
        const bool is_null = operand.starts_with(ir::type_at(operand) + " null to ");
        if (is_null) line.replace(at, kCast.size() + operand.size() + 1, "null");
      }
    }
  }
}

}  // namespace shim::cross::passes
