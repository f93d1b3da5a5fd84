#include "kernels/cross/vectorizer/vector_values.hpp"

#include <algorithm>
#include <bit>

#include "kernels/signature.hpp"
#include "support/text.hpp"

namespace shim::cross::vectorizer {
namespace {

constexpr uint64_t kCacheLine = 64;

}  // namespace

VectorValues::VectorValues(const ScalarCode& scalar_code, const std::vector<Shape>& value_shapes,
                           VectorWriter& code_writer)
    : code(scalar_code), shapes(value_shapes), writer(code_writer), lifetimes_(find_lifetimes(code)) {
  if (code.has_barrier()) allocate("%part_count", "i32", {4, 4}, "%first_frame");
  for (const PrivateVariable& variable : code.private_variables) {
    const std::string& name = code.values[variable.address].text;
    const uint64_t size = variable.size * writer.unit.lanes;
    const std::string type = format("[{} x i8]", size);
    allocate(name + ".lanes", type, {size, std::max(variable.alignment, kCacheLine)},
             code.has_barrier() ? "%first_frame" : "");
    declarations_ += format("{0} = ptrtoint {1}* {0}.lanes to i64\n", name, type);
  }
}

std::vector<Part> VectorValues::parts_of(ValueId value) const {
  if (shapes[value].is_checked) return {Part::base, Part::stride_holds, Part::vector};
  return {shapes[value].is_varying ? Part::vector : Part::base};
}

std::string VectorValues::type_of(ValueId value, Part part) const {
  if (part == Part::stride_holds) return "i1";
  return part == Part::vector ? writer.vector_of(code.values[value].type) : code.values[value].type;
}

std::string VectorValues::get(ValueId value, Part part) {
  const Shape& shape = shapes[value];
  if (part == Part::stride_holds && !shape.is_checked) return "true";
  if (part == Part::base && code.values[value].block == kNoBlock) return code.values[value].text;
  const bool is_missing = !names_.contains({value, Part::base}) && !names_.contains({value, Part::vector});
  if (is_missing && lifetimes_[value].storage == Storage::recomputed)
    write_elementwise(*this, *lifetimes_[value].definition);
  std::string& name = names_[{value, part}];
  if (!name.empty()) return name;
  const bool follows_from_base = part == Part::vector && !shape.is_varying && !shape.is_checked;
  name = follows_from_base ? spread(value, get(value, Part::base)) : read(variable_of(value, part));
  return name;
}

std::string VectorValues::spread(ValueId value, const std::string& base) {
  const std::string& type = code.values[value].type;
  std::string bases = writer.splat(type, base);
  if (shapes[value].stride == 0) return bases;
  return writer.compute(
      format("add {} {}, {}", writer.vector_of(type), bases, writer.steps(type, shapes[value].stride)));
}

void VectorValues::set(ValueId value, Part part, const std::string& name) {
  names_[{value, part}] = name;
  const Storage storage = lifetimes_[value].storage;
  if (storage == Storage::variable || storage == Storage::frame) write(variable_of(value, part), name);
}

const Variable& VectorValues::variable_of(ValueId value, Part part) {
  return variable(format("value{}.{}", value, int(part)), type_of(value, part),
                  lifetimes_[value].storage == Storage::frame);
}

const Variable& VectorValues::variable(const std::string& name, const std::string& type, bool is_in_frame) {
  const auto [found, is_new] = variables_.try_emplace(name, Variable{type, '%' + name});
  if (!is_new) return found->second;
  const uint64_t bits = bits_of(ir::element_of(type)) * std::max<uint64_t>(ir::lanes_of(type), 1);
  const uint64_t size = std::bit_ceil((bits + 7) / 8);
  allocate('%' + name, type, {size, size}, is_in_frame ? "%frame" : "");
  return found->second;
}

void VectorValues::allocate(const std::string& address, const std::string& type, ir::Layout layout,
                            std::string_view frame) {
  if (frame.empty()) {
    declarations_ += format("{} = alloca {}, align {}\n", address, type, layout.alignment);
    return;
  }
  const uint64_t offset = round_up(frame_.size, layout.alignment);
  frame_ = {offset + layout.size, std::max(frame_.alignment, layout.alignment)};
  declarations_ += format("{}.byte = getelementptr inbounds i8, i8* {}, i64 {}\n", address, frame, offset);
  declarations_ += format("{0} = bitcast i8* {0}.byte to {1}*\n", address, type);
}

uint64_t VectorValues::frame_bytes() const { return round_up(frame_.size, frame_.alignment); }

std::string VectorValues::read(const Variable& from) {
  return writer.compute(format("load {0}, {0}* {1}", from.type, from.address));
}

void VectorValues::write(const Variable& to, const std::string& value) {
  writer.write(format("store {0} {1}, {0}* {2}", to.type, value, to.address));
}

}  // namespace shim::cross::vectorizer
