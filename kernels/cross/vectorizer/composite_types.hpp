// Takes LLVM's vectors, structs, arrays and pointers apart into the scalars of ScalarCode, and puts them together
// again.
#pragma once

#include "kernels/cross/ir/module.hpp"

namespace shim::cross::vectorizer {

// The type of each member of a vector, a struct or an array. It is empty for any other type.
ir::Lines members_of(const ir::Module& module, const std::string& type);

// The offset in bytes of a struct's member. For a vector or an array, that of the element with this index.
uint64_t offset_of_member(const ir::Module& module, const std::string& type, uint64_t index);

// The type of the member with this index. All the elements of a vector or an array have one type.
std::string type_of_member(const ir::Module& module, const std::string& type, uint64_t index);
bool is_struct(const ir::Module& module, const std::string& type);

// The types of the scalars that a value of this type is made of. Throws NotVectorized for an unknown type.
ir::Lines scalar_types_of(const ir::Module& module, const std::string& type);

// The scalars of a constant.
ir::Lines scalars_of_constant(const ir::Module& module, const std::string& type, std::string_view constant);

// Writes LLVM instructions that convert between a value and its scalars.
class CompositeWriter {
 public:
  explicit CompositeWriter(const ir::Module& module) : module_(module) {}

  // Returns the names of the scalars.
  ir::Lines unpack(const std::string& type, const std::string& value);
  // Takes as many scalars as it needs, moves `next` past them, and returns the name of the whole.
  std::string pack(const std::string& type, ir::Lines::const_iterator& next);

  std::string code;

 private:
  std::string write(const std::string& instruction);

  const ir::Module& module_;
  size_t count_ = 0;
};

}  // namespace shim::cross::vectorizer
