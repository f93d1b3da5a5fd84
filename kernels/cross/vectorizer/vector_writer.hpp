// Writes the body of an LLVM function that works on vectors with one lane for each work-item.
#pragma once

#include <set>

#include "kernels/cross/vectorizer/steps.hpp"

namespace shim::cross::vectorizer {

// A mask is a vector of i1. Types and values are passed as LLVM spells them.
class VectorWriter {
 public:
  explicit VectorWriter(const VectorUnit& target_unit) : unit(target_unit), mask_type(vector_of("i1")) {}

  void write(const std::string& instruction) { code += instruction + '\n'; }
  // Writes an instruction that has a result, and returns the result's name.
  std::string compute(const std::string& instruction);
  // Declares an intrinsic, and calls it. `arguments` have their types.
  std::string call(const std::string& type, const std::string& function, const ir::Lines& arguments,
                   const std::string& flags = "");

  // Returns a new label, without its %.
  std::string new_label();
  void start_block(const std::string& new_block);
  void branch(const std::string& condition, const std::string& if_true, const std::string& if_false);

  // `count` is the number of elements for each lane.
  std::string vector_of(const std::string& type, uint64_t count = 1) const;
  // The end of an intrinsic's name for that type, such as "v16f32". A count of 0 means the scalar type.
  std::string suffix_of(const std::string& type, uint64_t count = 1) const;
  std::string splat(const std::string& type, const std::string& scalar);
  // The constant 0, stride, 2 * stride and so on.
  std::string steps(const std::string& type, int64_t stride) const;
  std::string select(const std::string& mask, const std::string& type, const std::string& if_true,
                     const std::string& if_false);
  // Each vector has `size` elements of that type. An index of -1 leaves an element undefined.
  std::string shuffle(const std::string& type, uint64_t size, const std::string& first, const std::string& second,
                      const std::vector<int64_t>& indices);

  // A mask as an integer of the type bits_type(), with one bit for each lane.
  std::string bits_of_mask(const std::string& mask);
  std::string bits_type() const;
  std::string any(const std::string& mask);
  std::string all(const std::string& mask);
  std::string either(const std::string& first_mask, const std::string& second_mask);
  // Returns the condition, and tells LLVM what it usually is.
  std::string expect(const std::string& condition, bool usual);
  // The and of two scalar conditions. The second may be poison where the first is false.
  std::string both(const std::string& first, const std::string& second);

  const VectorUnit& unit;
  const std::string mask_type;
  std::string code;
  std::string label;              // of the block that is being written
  std::set<std::string> callees;  // the declaration or definition of each function that the code calls

 private:
  size_t name_count_ = 0;
};

}  // namespace shim::cross::vectorizer
