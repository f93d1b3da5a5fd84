// The edits that let the host run a group's items in turn from one barrier to the next.
#include <algorithm>

#include "embedded/kCoroutine.hpp"
#include "kernels/cross/edits.hpp"
#include "support/error.hpp"

namespace shim::cross::edits {
namespace {

using ir::Instruction;
using ir::Lines;
using ir::Symbol;

// Whether the name is LLVM's for an input's place in the frame, or for its value when read from there.
bool is_of_input(std::string_view name, std::string_view ending) {
  return name.starts_with("%input") && name.substr(std::min(name.find('_'), name.size())).starts_with(ending);
}

class Regions {
 public:
  Regions(ir::Module& module, Described& kernel)
      : module_(module), kernel_(kernel), frame_('%' + kernel.item_function().substr(1) + ".Frame") {}

  void make() {
    uint64_t& count = kernel_.kernel.region_count;
    std::map<std::string, std::string> numbers;
    for (; module_.symbols.contains(region_function(kernel_, count)); ++count) {
      numbers[region_function(kernel_, count)] = sprint("inttoptr (i64 {} to i8* (i8*, i1)*)", count);
    }
    if (count == 1) fail(Status::internal_error, "clang did not cut {} at its barriers", kernel_.kernel.signature.name);
    for (uint64_t region = 0; region < count; ++region) survey(function(region));
    if (module_.types.contains(frame_)) spread_frame();

    for (uint64_t region = 0; region < count; ++region) {
      std::map<std::string, std::string> names = numbers;
      const std::string first = function(region).parameters().front();
      names[first.substr(first.rfind('%'))] = "%frames";
      rewrite(function(region), std::move(names));
      function(region).set_header(
          sprint("define i8* {}({}) nounwind", region_function(kernel_, region), join(kernel_.inputs, ", ")));
    }
  }

 private:
  Symbol& function(uint64_t region) { return module_.symbols.at(region_function(kernel_, region)); }

  // The number of the field whose address the instruction takes, if it is such an instruction.
  std::optional<uint64_t> field_of(const Instruction& instruction) const {
    if (instruction.opcode != "getelementptr" || !contains(instruction.rest, frame_ + ',')) return std::nullopt;
    return ir::number_after(ir::split_list(instruction.rest).back(), "i32 ");
  }

  void survey(const Symbol& region) {
    for (const std::string& line : region.lines) {
      const Instruction instruction(line);
      const auto field = field_of(instruction);
      if (field && contains(instruction.result, ".spill.addr")) values_.insert(*field);
    }
  }

  // A field that is no plain value is a private variable, which keeps the alignment that it was promised.
  void spread_frame() {
    std::string& type = module_.types.at(frame_);
    Lines fields = ir::bracketed(type);
    for (size_t field = 0; field < fields.size(); ++field) {
      if (!values_.contains(field))
        fields[field] = sprint("{{ [0 x <{} x i8>], {} }}", kernel_.private_alignment, fields[field]);
      fields[field] = sprint("[{} x {}]", kFrameSlots, fields[field]);
    }
    type = "{ " + join(fields, ", ") + " }";
    kernel_.kernel.frame_bytes = module_.layout_of(type).size;
  }

  void rewrite(Symbol& region, std::map<std::string, std::string> names) const {
    Lines kept;
    for (std::string& line : region.lines) {
      const Instruction instruction(line);
      if (instruction.opcode == "load" && is_of_input(instruction.result, "_.reload")) {
        names.emplace(instruction.result, instruction.result.substr(0, instruction.result.find('.')));
        continue;
      }
      if (instruction.opcode == "store") {
        const std::string address = ir::split_list(instruction.rest).at(1);
        if (is_of_input(address.substr(address.rfind(' ') + 1), "_.spill.addr")) continue;
      }
      if (const auto field = field_of(instruction))
        line += values_.contains(*field) ? ", i64 %item" : ", i64 %item, i32 1";
      kept.push_back(std::move(line));
    }
    region.lines = std::move(kept);
    region.rename(names);
  }

  ir::Module& module_;
  Described& kernel_;
  const std::string frame_;
  std::set<uint64_t> values_;
};

}  // namespace

std::string region_function(const Described& kernel, uint64_t region) {
  return kernel.item_function() + (region > 0 ? sprint(".resume.{}", region - 1) : "");
}

void make_coroutines(ir::Module& module, Kernels& kernels) {
  const ir::Module parts(kCoroutine, "");
  const Lines& outline = parts.symbols.at("@outline").lines;
  const auto end = std::find(outline.begin(), outline.end(), "coroutine.end:");
  for (const auto& [name, symbol] : parts.symbols) {
    if (!symbol.is_defined) module.symbols[name] = symbol;
  }
  for (Described& kernel : kernels) {
    if (!kernel.has_barrier) continue;
    Symbol& function = module.symbols.at(kernel.item_function());
    for (std::string& line : function.lines) {
      if (Instruction(line).opcode == "alloca") {
        kernel.private_alignment = std::max(kernel.private_alignment, ir::number_after(line, ", align "));
      }
      if (contains(line, kBarrier)) line = "call i1 (...) @llvm.coro.suspend.retcon.i1()";
      if (line == "ret void") line = "br label %coroutine.end";
    }
    function.set_header(sprint("define i8* {}({}) nounwind", kernel.item_function(), join(kernel.inputs, ", ")));
    function.lines.insert(function.lines.begin() + 2, outline.begin() + 2, end);
    function.lines.insert(function.lines.end(), end, outline.end());
  }
}

void make_regions(ir::Module& module, Kernels& kernels) {
  for (Described& kernel : kernels) {
    if (kernel.has_barrier) Regions(module, kernel).make();
  }
}

}  // namespace shim::cross::edits
