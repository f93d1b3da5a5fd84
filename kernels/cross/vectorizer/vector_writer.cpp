#include "kernels/cross/vectorizer/vector_writer.hpp"

#include "support/text.hpp"

namespace shim::cross::vectorizer {

std::string VectorWriter::compute(const std::string& instruction) {
  std::string name = '%' + new_label();
  code += format("{} = {}\n", name, instruction);
  return name;
}

std::string VectorWriter::call(const std::string& type, const std::string& function, const ir::Lines& arguments,
                               const std::string& flags) {
  ir::Lines types;
  for (const std::string& argument : arguments) types.push_back(ir::type_at(argument));
  callees.insert(format("declare {} @{}({})\n", type, function, join(types, ", ")));
  const std::string instruction = format("call {}{} @{}({})", flags, type, function, join(arguments, ", "));
  if (type != "void") return compute(instruction);
  write(instruction);
  return "";
}

std::string VectorWriter::new_label() {
  ++name_count_;
  return format("t{}", name_count_);
}

void VectorWriter::start_block(const std::string& new_block) {
  label = new_block;
  write(label + ':');
}

void VectorWriter::branch(const std::string& condition, const std::string& if_true, const std::string& if_false) {
  write(format("br i1 {}, label %{}, label %{}", condition, if_true, if_false));
}

std::string VectorWriter::vector_of(const std::string& type, uint64_t count) const {
  return format("<{} x {}>", unit.lanes * count, type);
}

std::string VectorWriter::suffix_of(const std::string& type, uint64_t count) const {
  const std::string scalar = format("{}{}", is_integer(type) ? 'i' : 'f', bits_of(type));
  return count == 0 ? scalar : format("v{}{}", unit.lanes * count, scalar);
}

std::string VectorWriter::splat(const std::string& type, const std::string& scalar) {
  if (scalar == "undef" || scalar == "zeroinitializer") return scalar;
  if (!scalar.starts_with('%')) return format("<{}>", join(ir::Lines(unit.lanes, type + ' ' + scalar), ", "));
  const std::string first = compute(format("insertelement {} undef, {} {}, i32 0", vector_of(type), type, scalar));
  return compute(
      format("shufflevector {0} {1}, {0} undef, {2} zeroinitializer", vector_of(type), first, vector_of("i32")));
}

std::string VectorWriter::steps(const std::string& type, int64_t stride) const {
  ir::Lines elements;
  for (uint64_t lane = 0; lane < unit.lanes; ++lane) elements.push_back(format("{} {}", type, int64_t(lane) * stride));
  return format("<{}>", join(elements, ", "));
}

std::string VectorWriter::select(const std::string& mask, const std::string& type, const std::string& if_true,
                                 const std::string& if_false) {
  return compute(format("select {0} {1}, {2} {3}, {2} {4}", mask_type, mask, vector_of(type), if_true, if_false));
}

std::string VectorWriter::shuffle(const std::string& type, uint64_t size, const std::string& first,
                                  const std::string& second, const std::vector<int64_t>& indices) {
  ir::Lines elements;
  for (const int64_t index : indices) elements.push_back(index < 0 ? "i32 undef" : format("i32 {}", index));
  return compute(format("shufflevector <{0} x {1}> {2}, <{0} x {1}> {3}, <{4} x i32> <{5}>", size, type, first, second,
                        indices.size(), join(elements, ", ")));
}

std::string VectorWriter::bits_type() const { return format("i{}", unit.lanes); }

std::string VectorWriter::bits_of_mask(const std::string& mask) {
  return compute(format("bitcast {} {} to {}", mask_type, mask, bits_type()));
}

std::string VectorWriter::any(const std::string& mask) {
  return compute(format("icmp ne {} {}, 0", bits_type(), bits_of_mask(mask)));
}

std::string VectorWriter::all(const std::string& mask) {
  return compute(format("icmp eq {} {}, -1", bits_type(), bits_of_mask(mask)));
}

std::string VectorWriter::either(const std::string& first_mask, const std::string& second_mask) {
  return compute(format("or {} {}, {}", mask_type, first_mask, second_mask));
}

std::string VectorWriter::expect(const std::string& condition, bool usual) {
  return call("i1", "llvm.expect.i1", {"i1 " + condition, format("i1 {}", usual)});
}

std::string VectorWriter::both(const std::string& first, const std::string& second) {
  if (first == "true" || first == second) return second;
  return second == "true" ? first : compute(format("select i1 {}, i1 {}, i1 false", first, second));
}

}  // namespace shim::cross::vectorizer
