// In every template, %stateN is value number N of the work-item state, and %argumentN is the kernel's argument N.
#include "kernels/cross/entry_points/entry_points.hpp"

#include "embedded/kHostHalves.hpp"
#include "embedded/kPtxAxis.hpp"
#include "embedded/kPtxEntry.hpp"
#include "embedded/kVectorLoop.hpp"
#include "embedded/kWorkItemLoop.hpp"
#include "kernels/cross/passes/passes.hpp"
#include "support/text.hpp"

namespace shim::cross {
namespace {

std::string state_name(size_t index) { return format("%state{}", index); }

// The arguments for a call of the work-item function, from the work-item state on.
std::string state_and_arguments(const KernelInfo& info) {
  ir::Lines inputs;
  for (size_t index = 0; index < kWorkItemFields; ++index) inputs.push_back("i64 " + state_name(index));
  for (size_t position = 0; position < info.parameters.size(); ++position) {
    inputs.push_back(format("{} %argument{}", info.input_type(position), position));
  }
  return join(inputs, ", ");
}

// A `local` argument arrives as %offsetN into the work-group's local memory. This code turns it into a pointer.
std::string local_pointer_code(size_t position, const std::string& type) {
  return format(
      "%address{0} = getelementptr inbounds i8, i8 addrspace(3)* %local, i32 %offset{0}\n"
      "%argument{0} = bitcast i8 addrspace(3)* %address{0} to {1}\n",
      position, type);
}

// Returns the new node's name, such as "!1000000007". The node can refer to itself as $SELF$.
std::string add_metadata(ir::Module& module, const std::string& node) {
  constexpr size_t kFirstNumber = 1'000'000'000;  // above any number that clang has used
  std::string name = format("!{}", kFirstNumber + module.metadata.size());
  module.metadata[name] = ir::fill_template(node, {{"SELF", name}});
  return name;
}

// The linkage is not `internal`, since LLVM 14 would then rewrite the call before it inlines it, and drop the metadata
// that ties the call to the loop around it.
void inline_into_entry_point(ir::Module& module, const KernelInfo& info, uint64_t region, const char* return_type) {
  const std::string name = passes::region_function(info, region);
  module.symbols.at(name).set_header(format("define available_externally {} {}({}) nounwind alwaysinline", return_type,
                                            name, join(info.inputs, ", ")));
}

// ---- PTX ----

// The code that works out the work-item state along one axis. This also declares the intrinsics that it calls.
std::string ptx_axis_code(ir::Module& module, const Kernel& kernel, size_t axis) {
  const std::string letter(1, "xyz"[axis]);
  for (const char* special_register : {"tid", "ntid", "ctaid", "nctaid"}) {
    module.add(format("declare i32 @llvm.nvvm.read.ptx.sreg.{}.{}()", special_register, letter));
  }
  const bool may_be_sliced = kernel.takes_slices && axis > 0;
  const uint64_t first_group_mask = may_be_sliced ? (uint64_t{1} << kFirstGroupBits) - 1 : 0;
  return ir::fill_template(kPtxAxis,
                           {{"A", letter},
                            {"SIZE_AT", std::to_string(axis)},
                            {"OFFSET_AT", std::to_string(3 + axis)},
                            {"MAY_BE_SLICED", may_be_sliced ? "true" : "false"},
                            {"FIRST_GROUP_AT", std::to_string(axis == 1 ? kFirstGroupYShift : kFirstGroupZShift)},
                            {"FIRST_GROUP_MASK", std::to_string(first_group_mask)},
                            {"GLOBAL_ID", state_name(kGlobalId + axis)},
                            {"GLOBAL_SIZE", state_name(kGlobalSize + axis)},
                            {"GLOBAL_OFFSET", state_name(kGlobalOffset + axis)},
                            {"LOCAL_ID", state_name(kLocalId + axis)},
                            {"LOCAL_SIZE", state_name(kLocalSize + axis)},
                            {"GROUP_ID", state_name(kGroupId + axis)},
                            {"GROUP_COUNT", state_name(kGroupCount + axis)}});
}

// The kernel's parameters as a PTX entry point takes them. In both lists, a comma follows each item.
struct PtxParameters {
  std::string declarations;
  std::string types;
  std::string local_pointer_code;
};

PtxParameters ptx_parameters(const KernelInfo& info) {
  PtxParameters result;
  for (size_t position = 0; position < info.parameters.size(); ++position) {
    const Parameter& parameter = info.kernel.signature.parameters[position];
    std::string declaration = parameter.type == Type::native ? info.input_type(position) : info.parameters[position];
    const std::string type = ir::type_at(declaration);
    if (parameter.type == Type::local) {
      result.declarations += format("i32 %offset{}, ", position);
      result.types += "i32, ";
      result.local_pointer_code += local_pointer_code(position, type);
      continue;
    }
    // noalias lets read-only data go through the GPU's read-only cache. Other pointers must lose it, since another
    // work-item may write through them during a barrier.
    if (!parameter.read_only) ir::replace_outside_strings(declaration, " noalias", "");
    result.declarations += format("{} %argument{}, ", declaration, position);
    result.types += type + ", ";
  }
  return result;
}

// Appends the names of the entry point's NVVM annotations to `annotations`.
void add_ptx_entry_point(ir::Module& module, const KernelInfo& info, ir::Lines& annotations) {
  const Kernel& kernel = info.kernel;
  const PtxParameters parameters = ptx_parameters(info);
  inline_into_entry_point(module, info, 0, "void");
  std::string axes;
  for (size_t axis = 0; axis < 3; ++axis) axes += ptx_axis_code(module, kernel, axis);
  module.add(ir::fill_template(kPtxEntry, {{"ENTRY", kernel.entry},
                                           {"PARAMETERS", parameters.declarations},
                                           {"AXES", axes},
                                           {"LOCAL_POINTERS", parameters.local_pointer_code},
                                           {"USES_GROUPS", kernel.uses_groups ? "true" : "false"},
                                           {"WORK_ITEM_FUNCTION", info.work_item_function()},
                                           {"INPUTS", state_and_arguments(info)}}));

  // With .reqntid, the driver leaves room for that many threads when it allocates registers.
  const Size3& required = kernel.signature.required_local;
  if (required[0] == 0) return;
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::string node = format("!{{void ({}[7 x i64])* @{}, !\"reqntid{}\", i32 {}}}", parameters.types,
                                    kernel.entry, "xyz"[axis], required[axis]);
    annotations.push_back(add_metadata(module, node));
  }
}

// ---- The host ----

constexpr const char* kCalledFunctionAttributes = R"(nounwind noinline noredzone "probe-stack"="inline-asm")";
// LLVM would hoist hundreds of addresses out of the loop around a long function, and its passes over them take
// quadratic time. So do unrolling and its own vectorisers, which the last two attributes turn off. One call costs
// little beside so much work.
constexpr const char* kLongFunctionAttributes =
    R"(nounwind noinline noredzone "probe-stack"="inline-asm" optsize noimplicitfloat)";

// The code that loads the state of the loop's first work-item. The loop itself defines the ids along the first `axes`.
std::string state_load_code(size_t axes) {
  std::string code;
  for (size_t index = 0; index < kWorkItemFields; ++index) {
    const bool changes_in_loop = index - kGlobalId < axes || index - kLocalId < axes;
    const std::string name = changes_in_loop ? format("%first.state{}", index) : state_name(index);
    code += format("%state.address{0} = getelementptr inbounds i64, i64* %state, i64 {0}\n", index);
    code += format("{} = load i64, i64* %state.address{}\n", name, index);
  }
  return code;
}

// The code that loads the kernel's arguments from the packed parameters.
std::string argument_load_code(const KernelInfo& info) {
  std::string code;
  for (size_t position = 0; position < info.parameters.size(); ++position) {
    const Parameter& parameter = info.kernel.signature.parameters[position];
    const std::string type = info.input_type(position);
    code += format("%byte{} = getelementptr inbounds i8, i8* %parameters, i64 {}\n", position, parameter.offset);
    if (contains(info.parameters[position], "byval(")) {  // a struct is passed by its address
      code += format("%argument{0} = bitcast i8* %byte{0} to {1}\n", position, type);
    } else if (parameter.type == Type::local) {
      code += format("%slot{0} = bitcast i8* %byte{0} to i32*\n", position);
      code += format("%offset{0} = load i32, i32* %slot{0}\n", position);
      code += local_pointer_code(position, type);
    } else if (parameter.image.access != ImageAccess::none) {
      code += format("%slot{0} = bitcast i8* %byte{0} to {1}**\n", position, type);
      code += format("%descriptor{0} = load {1}*, {1}** %slot{0}\n", position, type);
      code += format("%argument{0} = load {1}, {1}* %descriptor{0}, align 8\n", position, type);
    } else {
      code += format("%slot{0} = bitcast i8* %byte{0} to {1}\n", position, ir::pointer_to(type));
      code += format("%argument{0} = load {1}, {2} %slot{0}\n", position, type, ir::pointer_to(type));
    }
  }
  return code;
}

// The metadata nodes that all the work-item loops of a module share.
struct LoopMetadata {
  explicit LoopMetadata(ir::Module& module)
      : access_group(add_metadata(module, "distinct !{}")),
        parallel(add_metadata(module, format("!{{!\"llvm.loop.parallel_accesses\", {}}}", access_group))),
        no_interleaving(add_metadata(module, "!{!\"llvm.loop.interleave.count\", i32 1}")) {}

  const std::string access_group;
  const std::string parallel;
  const std::string no_interleaving;
};

// Adds the node with the vectoriser's hints for one loop, and returns its name.
std::string add_loop_hints(ir::Module& module, const KernelInfo& info, const LoopMetadata& metadata) {
  ir::Lines operands{"$SELF$"};
  // Work-items are independent between barriers, but the loop's iterations would share one copy of any private memory.
  if (!info.has_private_memory) operands.push_back(metadata.parallel);
  // A work-group is often too short along x to fill several vectors in one iteration.
  if (info.kernel.uses_groups) operands.push_back(metadata.no_interleaving);
  return add_metadata(module, "distinct !{" + join(operands, ", ") + "}");
}

void add_work_item_loop(ir::Module& module, const KernelInfo& info, uint64_t region, const LoopMetadata& metadata) {
  const char* return_type = info.has_barrier ? "i8*" : "void";
  const std::string name = passes::region_function(info, region);
  if (is_long(module.symbols.at(name))) {
    module.symbols.at(name).set_header(
        format("define internal {} {}({}) {}", return_type, name, join(info.inputs, ", "), kLongFunctionAttributes));
  } else {
    inline_into_entry_point(module, info, region, return_type);
  }
  std::string call = format("call {} {}", return_type, name);
  std::string store_next_region;
  if (info.has_barrier) {
    call = "%continuation = " + call;
    store_next_region = format(
        "%next.region = ptrtoint i8* %continuation to i32\n"
        "%next.slot = getelementptr inbounds i32, i32* %next, i64 %item\n"
        "store i32 %next.region, i32* %next.slot, !llvm.access.group {}",
        metadata.access_group);
  }
  const std::string hints = add_loop_hints(module, info, metadata);
  module.add(ir::fill_template(kWorkItemLoop, {{"ENTRY", work_item_loop_symbol(info.kernel, region)},
                                               {"LOAD_STATE", state_load_code(1)},
                                               {"LOAD_ARGUMENTS", argument_load_code(info)},
                                               {"CALL_REGION", call},
                                               {"INPUTS", state_and_arguments(info)},
                                               {"STORE_NEXT_REGION", store_next_region},
                                               {"ACCESS_GROUP", metadata.access_group},
                                               {"LOOP_HINTS", hints}}));
}

void add_vector_loop(ir::Module& module, const KernelInfo& info) {
  // Until now nothing has called the function, so clang would have dropped an internal one.
  ir::Symbol& function = module.symbols.at(info.work_item_function());
  function.set_header(format("define internal i1 {}({}) {}", info.work_item_function(),
                             join(function.parameters(), ", "),
                             is_long(function) ? kLongFunctionAttributes : "nounwind alwaysinline"));
  std::string scalar_call;
  if (info.keeps_scalar_code) {
    ir::Symbol& scalar = module.symbols.at(info.scalar_function());
    scalar.set_header(format("define internal void {}({}) {}", info.scalar_function(), join(info.inputs, ", "),
                             is_long(scalar) ? kLongFunctionAttributes : kCalledFunctionAttributes));
    scalar_call = format("call void {}(i8* null, i64 0, {})", info.scalar_function(), state_and_arguments(info));
  }
  const auto size_along = [&](size_t axis) -> std::string {
    const uint64_t required = info.kernel.signature.required_local[axis];
    if (required != 0) return std::to_string(required);
    if (axis == 0) return "%count";
    return info.kernel.uses_groups ? state_name(kLocalSize + axis) : "1";
  };
  module.add(ir::fill_template(kVectorLoop, {{"ENTRY", work_item_loop_symbol(info.kernel, 0)},
                                             {"LOAD_STATE", state_load_code(3)},
                                             {"LOAD_ARGUMENTS", argument_load_code(info)},
                                             {"FUNCTION", info.work_item_function()},
                                             {"INPUTS", state_and_arguments(info)},
                                             {"LANES", std::to_string(info.kernel.lanes)},
                                             {"FRAME_BYTES", std::to_string(info.vector_frame_bytes)},
                                             {"MAY_SPLIT", info.vectors_may_split ? "true" : "false"},
                                             {"HAS_SCALAR_CODE", info.keeps_scalar_code ? "true" : "false"},
                                             {"CALL_SCALAR_CODE", scalar_call},
                                             {"WIDTH", size_along(0)},
                                             {"ROWS", size_along(1)},
                                             {"LAYERS", size_along(2)}}));
}

}  // namespace

std::string with_ptx_entry_points(ir::Module module, const KernelInfos& kernels) {
  ir::Lines annotations;
  for (const KernelInfo& info : kernels) add_ptx_entry_point(module, info, annotations);
  return module.text() + format("!nvvm.annotations = !{{{}}}\n", join(annotations, ", "));
}

bool is_long(const ir::Symbol& function) {
  constexpr size_t kMaxLinesToInline = 2000;
  return function.lines.size() > kMaxLinesToInline;
}

std::string with_work_item_loops(ir::Module module, const KernelInfos& kernels) {
  const LoopMetadata metadata(module);
  for (const KernelInfo& info : kernels) {
    if (info.kernel.lanes > 1) {
      add_vector_loop(module, info);
      continue;
    }
    for (uint64_t region = 0; region < info.kernel.region_count; ++region) {
      add_work_item_loop(module, info, region, metadata);
    }
  }
  std::string text = module.text();
  if (contains(text, "half")) text += kHostHalves;
  return text;
}

}  // namespace shim::cross
