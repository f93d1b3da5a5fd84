// The second half of barriers on the host. LLVM has split each coroutine into regions, which run from one barrier to
// the next, and has put the values that live across a barrier in a struct, the frame. This pass turns those regions
// into functions that the work-item loop can call for each work-item of a group in turn.
//
// It relies on the names that LLVM gives: a value %x is stored in the frame through %x.spill.addr, and is loaded again
// as %x.reload.
#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "kernels/cross/passes/passes.hpp"
#include "kernels/cross/passes/sub_groups.hpp"
#include "support/error.hpp"

namespace shim::cross::passes {
namespace {

constexpr const char* kSpillAddress = ".spill.addr";

// Whether the name is that of an input of the work-item function (see input_name()), followed by this suffix.
bool is_input_with_suffix(std::string_view name, std::string_view suffix) {
  const size_t underscore = name.find('_');
  return name.starts_with("%input") && underscore != name.npos && name.substr(underscore + 1).starts_with(suffix);
}

// A region's first parameter points to the frame. This returns its name.
std::string frame_pointer_of(const ir::Symbol& region) {
  const std::string first = region.parameters().front();
  return first.substr(first.rfind('%'));
}

// The offset that the instruction computes, if it addresses the frame as bytes.
std::optional<uint64_t> byte_offset_of(const ir::Instruction& instruction, const std::string& frame_pointer) {
  if (instruction.opcode != "getelementptr") return std::nullopt;
  const ir::Lines operands = ir::split_list(instruction.rest);
  if (operands.size() != 3 || operands[1] != "ptr " + frame_pointer) return std::nullopt;
  return ir::number_after(operands[2], "i64 ");
}

// LLVM 23 stores the value at offset 0 straight through the frame pointer. This gives that store a named address, like
// those of the other values. The name cannot come from the value, which may have become a constant.
void name_address_of_first_spill(ir::Symbol& region) {
  const std::string frame_operand = "ptr " + frame_pointer_of(region);
  ir::Lines lines;
  for (std::string& line : region.lines) {
    const ir::Instruction store(line);
    ir::Lines operands = store.opcode == "store" ? ir::split_list(store.rest) : ir::Lines{};
    if (!operands.empty() && operands.at(1) == frame_operand) {
      const std::string address = format("%first{}{}", lines.size(), kSpillAddress);
      lines.push_back(format("{} = getelementptr inbounds i8, {}, i64 0", address, frame_operand));
      operands[1] = "ptr " + address;
      line = "store " + join(operands, ", ");
    }
    lines.push_back(std::move(line));
  }
  region.lines = std::move(lines);
}

class RegionBuilder {
 public:
  RegionBuilder(ir::Module& module, KernelInfo& info)
      : module_(module), info_(info), frame_type_('%' + info.work_item_function().substr(1) + ".Frame") {}

  void run() {
    find_regions();
    if (!module_.types.contains(frame_type_)) rebuild_frame_type();
    // There is still no frame if nothing lives across a barrier.
    if (module_.types.contains(frame_type_)) {
      find_spilled_values();
      make_frame_a_struct_of_arrays();
    }

    // A region returns a pointer to the next region's function. That becomes the next region's number.
    std::map<std::string, std::string> names;
    for (size_t number = 1; number < regions_.size(); ++number) {
      names[region_function(info_, number)] = format("inttoptr (i64 {} to i8* (i8*, i1)*)", number);
    }
    for (size_t number = 0; number < regions_.size(); ++number) {
      ir::Symbol& region = *regions_[number];
      rewrite_frame_accesses(region);
      if (info_.kernel.uses_exchange) bind_exchange(region);
      region.rename(names);
      region.set_header(format("define i8* {}({}) nounwind", region_function(info_, number), join(info_.inputs, ", ")));
    }
  }

 private:
  void find_regions() {
    while (module_.symbols.contains(region_function(info_, regions_.size()))) {
      regions_.push_back(&module_.symbols.at(region_function(info_, regions_.size())));
    }
    if (regions_.size() < 2) {
      fail(Status::internal_error, "clang did not split {} at its barriers", info_.kernel.signature.name);
    }
    info_.kernel.region_count = regions_.size();
  }

  // LLVM 23 addresses the frame by byte offsets. This restores the struct type that earlier versions write.
  void rebuild_frame_type() {
    std::map<uint64_t, std::string> types_by_offset;
    for (ir::Symbol* region : regions_) {
      name_address_of_first_spill(*region);
      find_field_types(*region, types_by_offset);
    }
    if (types_by_offset.empty()) return;

    ir::Lines fields;
    std::map<uint64_t, size_t> fields_by_offset;
    for (const auto& [offset, type] : types_by_offset) {
      if (type.empty()) fail(Status::internal_error, "clang put something unknown at {} in {}", offset, frame_type_);
      fields_by_offset[offset] = fields.size();
      fields.push_back(type);
    }
    module_.types[frame_type_] = "{ " + join(fields, ", ") + " }";

    for (ir::Symbol* region : regions_) {
      const std::string frame_pointer = frame_pointer_of(*region);
      for (std::string& line : region->lines) {
        const ir::Instruction instruction(line);
        const auto offset = byte_offset_of(instruction, frame_pointer);
        if (!offset) continue;
        line = format("{} = getelementptr inbounds {}, ptr {}, i32 0, i32 {}", instruction.result, frame_type_,
                      frame_pointer, fields_by_offset.at(*offset));
      }
    }
  }

  // A private variable's type follows from its name, and a spilled value's from its store. A field that this region
  // only loads gets an entry with no type, which another region must fill in.
  void find_field_types(const ir::Symbol& region, std::map<uint64_t, std::string>& types_by_offset) const {
    const std::string frame_pointer = frame_pointer_of(region);
    std::map<std::string, uint64_t> spill_offsets;  // by the address operand of the store
    for (const std::string& line : region.lines) {
      const ir::Instruction instruction(line);
      if (const auto offset = byte_offset_of(instruction, frame_pointer)) {
        std::string& type = types_by_offset[*offset];
        if (contains(instruction.result, kSpillAddress)) {
          spill_offsets[format("ptr {}", instruction.result)] = *offset;
        } else if (instruction.result.starts_with(kPrivateVariable)) {
          type = info_.private_types.at(ir::number_after(instruction.result, kPrivateVariable));
        }
      } else if (instruction.opcode != "define" && contains(line, ' ' + frame_pointer + ',')) {
        fail(Status::internal_error, "clang uses {} in an unknown way: {}", frame_type_, line);
      } else if (instruction.opcode == "store") {
        const ir::Lines operands = ir::split_list(instruction.rest);
        const auto spill = spill_offsets.find(operands.at(1));
        if (spill != spill_offsets.end()) types_by_offset[spill->second] = ir::type_at(operands[0]);
      }
    }
  }

  // The number of the frame's field whose address the instruction computes, if it is such an instruction.
  std::optional<uint64_t> field_of(const ir::Instruction& instruction) const {
    if (instruction.opcode != "getelementptr" || !contains(instruction.rest, frame_type_ + ',')) return std::nullopt;
    return ir::number_after(ir::split_list(instruction.rest).back(), "i32 ");
  }

  void find_spilled_values() {
    for (const ir::Symbol* region : regions_) {
      for (const std::string& line : region->lines) {
        const ir::Instruction instruction(line);
        const auto field = field_of(instruction);
        if (field && contains(instruction.result, kSpillAddress)) spilled_fields_.insert(*field);
      }
    }
  }

  // Each field becomes an array with one slot for each work-item. A private variable is first wrapped in a struct whose
  // empty first member gives every slot the alignment that the variable was declared with.
  void make_frame_a_struct_of_arrays() {
    std::string& type = module_.types.at(frame_type_);
    ir::Lines fields = ir::bracketed_list(type);
    for (size_t field = 0; field < fields.size(); ++field) {
      std::string slot = fields[field];
      if (!spilled_fields_.contains(field)) slot = format("{{ [0 x <{} x i8>], {} }}", info_.private_alignment, slot);
      fields[field] = format("[{} x {}]", kFrameSlots, slot);
    }
    type = "{ " + join(fields, ", ") + " }";
    info_.kernel.frame_bytes = module_.layout_of(type).size;
  }

  // Makes each access to the frame use the slot of the current work-item. Every region is passed the inputs again, so
  // their spills and reloads are dropped.
  void rewrite_frame_accesses(ir::Symbol& region) const {
    std::map<std::string, std::string> names{{frame_pointer_of(region), "%frames"}};
    ir::Lines kept;
    for (std::string& line : region.lines) {
      const ir::Instruction instruction(line);
      if (instruction.opcode == "load" && is_input_with_suffix(instruction.result, ".reload")) {
        names.emplace(instruction.result, instruction.result.substr(0, instruction.result.find('.')));
        continue;
      }
      if (instruction.opcode == "store") {
        const std::string address = ir::value_of(ir::split_list(instruction.rest).at(1));
        if (is_input_with_suffix(address, kSpillAddress)) continue;
      }
      if (const auto field = field_of(instruction)) {
        line += ", i64 %item";
        if (!spilled_fields_.contains(*field)) line += ", i32 1";  // the private variable within its wrapper
      }
      kept.push_back(std::move(line));
    }
    region.lines = std::move(kept);
    region.rename(names);
  }

  ir::Module& module_;
  KernelInfo& info_;
  const std::string frame_type_;
  std::vector<ir::Symbol*> regions_;
  std::set<uint64_t> spilled_fields_;  // the frame's other fields are private variables
};

}  // namespace

std::string region_function(const KernelInfo& info, uint64_t region) {
  if (region == 0) return info.work_item_function();
  return format("{}.resume.{}", info.work_item_function(), region - 1);
}

void make_regions(ir::Module& module, KernelInfos& kernels) {
  for (KernelInfo& info : kernels) {
    if (info.has_barrier) RegionBuilder(module, info).run();
  }
}

}  // namespace shim::cross::passes
